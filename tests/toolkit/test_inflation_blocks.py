import numpy as np

from toolkit.features import selection


def test_inflation_factors_hold_across_blocks_and_take_infinities_for_gaps(monkeypatch):
    monkeypatch.setattr(selection, "BLOCK_ROWS", 7)
    rng = np.random.default_rng(0)
    x = (rng.normal(100, 1, (50, 4)) + rng.normal(size=(50, 1))).astype(np.float32)
    filled = x.astype(float)
    filled[:2, 0] = filled[2:, 0].mean()
    x[:2, 0] = np.nan, np.inf
    np.testing.assert_allclose(selection.inverse_correlation(x), np.linalg.inv(np.corrcoef(filled.T)), rtol=1e-6)
