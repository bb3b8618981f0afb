"""The scikit-learn estimators that have a short name."""

from typing import Any, NamedTuple


class Classic(NamedTuple):
    """Paths within scikit-learn. Where there is no classifier, the regressor is fitted to one-hot classes."""

    classifier: str | None
    regressor: str | None
    defaults: dict[str, Any]
    space: dict[str, Any]
    regresses_labels: bool = False
    """For trees and neighbours, regressing 0/1 labels is the same model, and far lighter with many labels."""


def _log(low: float, high: float) -> dict[str, Any]:
    return {"low": low, "high": high, "log": True}


FOREST_SPACE = {"max_features": _log(0.05, 1.0), "min_samples_leaf": _log(1, 30)}
CLASSICS = {
    "perceptron": Classic(
        "linear_model.Perceptron", None, {}, {"penalty": [None, "l1", "l2"], "alpha": _log(1e-6, 1e-2)}
    ),
    "naive_bayes": Classic("naive_bayes.GaussianNB", None, {}, {"var_smoothing": _log(1e-9, 1.0)}),
    "logistic": Classic("linear_model.LogisticRegression", None, {"max_iter": 500}, {"C": _log(1e-4, 100.0)}),
    "lasso": Classic(None, "linear_model.Lasso", {"alpha": 0.01}, {"alpha": _log(1e-5, 10.0)}),
    "ridge": Classic(None, "linear_model.Ridge", {}, {"alpha": _log(1e-2, 1e5)}),
    "knn": Classic(
        "neighbors.KNeighborsClassifier",
        "neighbors.KNeighborsRegressor",
        {},
        {"n_neighbors": _log(3, 100), "weights": ["uniform", "distance"]},
        regresses_labels=True,
    ),
    "svm": Classic("svm.SVC", "svm.SVR", {}, {"C": _log(0.03, 100.0), "gamma": _log(1e-4, 1.0)}),
    "tree": Classic(
        "tree.DecisionTreeClassifier",
        "tree.DecisionTreeRegressor",
        {},
        {"max_depth": _log(2, 30), "min_samples_leaf": _log(1, 100)},
        regresses_labels=True,
    ),
    "forest": Classic(
        "ensemble.RandomForestClassifier",
        "ensemble.RandomForestRegressor",
        {"max_features": "sqrt"},
        FOREST_SPACE,
        regresses_labels=True,
    ),
    "extra_trees": Classic(
        "ensemble.ExtraTreesClassifier",
        "ensemble.ExtraTreesRegressor",
        {"max_features": "sqrt"},
        FOREST_SPACE,
        regresses_labels=True,
    ),
    "adaboost": Classic(
        "ensemble.AdaBoostClassifier",
        "ensemble.AdaBoostRegressor",
        {},
        {"n_estimators": _log(20, 400), "learning_rate": _log(0.03, 2.0)},
    ),
    "mlp": Classic(
        "neural_network.MLPClassifier",
        "neural_network.MLPRegressor",
        {"hidden_layer_sizes": (64, 32), "max_iter": 60},
        {"alpha": _log(1e-5, 10.0), "learning_rate_init": _log(3e-4, 1e-2)},
    ),
}
