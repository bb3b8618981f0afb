"""What helmets and jerseys look like, and what that says of a box's team."""

import numpy as np
from scipy.special import log_expit

from pipelines.helmet.scene import Scene
from toolkit.tracking import colour_looks

KIT_COLOURS = 2 * 27
SUREST = 2.5
"""The largest log odds that colours may give: a box in a pile shows parts of several players."""


def kit_looks(picture: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The colours of the middle of each box, and of the shoulders just below it."""
    sides = np.tile(corners[:, 2:] - corners[:, :2], 2)
    helmet, jersey = corners + sides * [0.15, 0.1, -0.15, -0.2], corners + sides * [-0.25, 1.1, 0.25, 1.0]
    return np.hstack([colour_looks(picture, helmet), colour_looks(picture, jersey)])


def team_costs(scene: Scene, players: np.ndarray, looks: np.ndarray | None) -> np.ndarray:
    """Boxes by players. The kits are learnt from the video's own first naming, most of which is right."""
    is_home, named = scene.tracking.is_home, players >= 0
    if looks is None or len(set(is_home[players[named]])) < 2:
        return np.zeros((len(players), len(is_home)))
    from sklearn.linear_model import LogisticRegression

    teams = LogisticRegression(class_weight="balanced").fit(looks[named], is_home[players[named]])
    odds = teams.decision_function(looks).clip(-SUREST, SUREST)[:, None]
    return log_expit(np.abs(odds)) - log_expit(np.where(is_home, odds, -odds))
