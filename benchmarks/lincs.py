"""MoA's default models on real gene expression: a LINCS L1000 table with `sig_id`, genes and `moa_*` labels.

python benchmarks/lincs.py TABLE
"""

import sys
from pathlib import Path

import toolkit as tk
from pipelines.assembly import Assembly
from pipelines.config import Config
from pipelines.presets import config_path
from toolkit.models.base import layers


def main(path: str) -> None:
    table = tk.read_table(Path(path), key="sig_id")
    labels = table.filter(regex="^moa_")
    data = tk.Data.of(table.drop(columns=labels.columns).select_dtypes("number"), labels)
    folds, loss, oofs = tk.make_folds(data, 6), tk.get_metric("logloss"), {}
    models = {"base rates": tk.Constant()}
    config = Config.load(config_path("moa", None))
    for name, model in Assembly(config).models.items():
        on_components = config.models[name].features == "components"
        step = tk.PrincipalComponents(components=200, keep=False) if on_components else tk.QuantileScale()
        models[name] = tk.Featured(layers(model)[-1], [step])
    with tk.Workers() as workers:
        for run in tk.Engine(data, folds, workers=workers).run(models.items()):
            oofs[run.name] = run.oof
            print(f"{run.name}: {run.score(loss):.5f}")
    mixed = tk.blend(data, folds, oofs, loss)
    print(
        f"blend, cross-fitted: {loss(data, tk.cross_fit(tk.Decision(), data, folds, mixed.by_fold, loss)):.5f}",
        mixed.weights,
    )


if __name__ == "__main__":
    main(sys.argv[1])
