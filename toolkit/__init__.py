"""The parts that know no competition. Each name here is imported when it is first used."""

from importlib import import_module
from typing import Any

_NAMES = {
    "boxes.frames": ["box_frame"],
    "boxes.fusion": ["fuse"],
    "boxes.overlap": ["iou"],
    "boxes.precision": ["coco_map", "voc_map"],
    "boxes.suppression": ["suppress"],
    "data": ["Data", "Task"],
    "decisions": ["ClassWeights", "CutPoints", "Decision", "LabelThresholds", "Threshold", "cross_fit"],
    "engine": ["Engine"],
    "ensembling": ["blend", "greedy_weights", "weighted"],
    "errors": ["InputError"],
    "features.cleaning": ["CleanText", "StopWords"],
    "features.encoding": ["CountEncode", "Cross", "TargetEncode"],
    "features.molecules": ["Descriptors", "Fingerprints"],
    "features.ngrams": ["Ngrams"],
    "features.sampling": ["Oversample", "Sample", "Smote", "Undersample"],
    "features.scaling": ["PrincipalComponents", "QuantileScale", "Transform"],
    "features.selection": ["ChiSquared", "Drop", "Importance", "Keep", "RareFlags", "VarianceInflation"],
    "features.statistics": ["Formulas", "GroupStatistics", "RowStatistics"],
    "features.step": ["Step"],
    "features.text_embeddings": ["EmbedText"],
    "features.topics": ["Discriminants", "Topics"],
    "features.word_vectors": ["WordVectors"],
    "folds": ["Folds", "make_folds"],
    "means": ["arithmetic_mean", "geometric_mean", "rank_mean"],
    "media.decoding": ["Decoded", "decode_once"],
    "media.duplicates": ["surveyed"],
    "media.embeddings": ["Embedding", "embed", "with_embeddings"],
    "media.series": ["Series"],
    "media.video": ["read_frames", "write_video"],
    "media.volumes": ["Volume"],
    "metrics.catalogue": ["get_metric", "score"],
    "metrics.metric": ["Metric"],
    "models.base": ["Constant", "Model"],
    "models.catboost": ["CatBoost"],
    "models.detectors": ["Detector", "FasterRcnn"],
    "models.estimators": ["Estimator"],
    "models.graphs": ["GraphAttention"],
    "models.kernel": ["Kernel"],
    "models.lightgbm": ["LightGBM"],
    "models.multilabel": ["Chain", "OneVsRest", "Powerset"],
    "models.nets": ["ConvolutionalNet", "DenseNet", "ResidualNet", "TabM"],
    "models.tanimoto": ["TanimotoKernel", "TanimotoNeighbours"],
    "models.text_kernel": ["TextKernel"],
    "models.text_linear": ["NaiveBayesSvm", "TextBayes", "TextLinear"],
    "models.text_nets": ["TextCNN", "Transformer"],
    "models.vision": ["FineTuned", "Resnet3d", "SmallCnn"],
    "models.wrappers": ["Featured", "Seeds"],
    "models.xgboost": ["XGBoost"],
    "permutation": ["permutation_test", "refitting_test"],
    "reading.tables": ["read_table"],
    "runs": ["Run"],
    "stacking": ["stack"],
    "submissions": ["write_submission"],
    "sweeps": ["best_threshold"],
    "tracking": ["Tracker"],
    "tuning.nested": ["Tuned"],
    "tuning.study": ["Tuner"],
    "uncertainty": ["interval"],
    "validation": ["cross_validate"],
    "workers": ["Deadline", "Workers"],
}
HOMES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(HOMES)


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(f"module 'toolkit' has no attribute {name!r}")
    return getattr(import_module(f"toolkit.{HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
