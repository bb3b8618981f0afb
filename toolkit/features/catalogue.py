"""The feature steps that have a short name in YAML."""

STEPS = {
    "target_encode": "toolkit.features.encoding:TargetEncode",
    "count_encode": "toolkit.features.encoding:CountEncode",
    "cross": "toolkit.features.encoding:Cross",
    "group_statistics": "toolkit.features.statistics:GroupStatistics",
    "row_statistics": "toolkit.features.statistics:RowStatistics",
    "formulas": "toolkit.features.statistics:Formulas",
    "quantile": "toolkit.features.scaling:QuantileScale",
    "pca": "toolkit.features.scaling:PrincipalComponents",
    "fingerprints": "toolkit.features.molecules:Fingerprints",
    "descriptors": "toolkit.features.molecules:Descriptors",
    "drop": "toolkit.features.selection:Drop",
    "keep": "toolkit.features.selection:Keep",
    "rare_flags": "toolkit.features.selection:RareFlags",
    "chi_squared": "toolkit.features.selection:ChiSquared",
    "importance": "toolkit.features.selection:Importance",
    "variance_inflation": "toolkit.features.selection:VarianceInflation",
    "sample": "toolkit.features.sampling:Sample",
    "undersample": "toolkit.features.sampling:Undersample",
    "oversample": "toolkit.features.sampling:Oversample",
    "smote": "toolkit.features.sampling:Smote",
}
