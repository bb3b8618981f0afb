"""The models that have a short name in YAML, besides the scikit-learn classics."""

MODELS = {
    "constant": "toolkit.models.base:Constant",
    "lightgbm": "toolkit.models.lightgbm:LightGBM",
    "xgboost": "toolkit.models.xgboost:XGBoost",
    "catboost": "toolkit.models.catboost:CatBoost",
    "kernel": "toolkit.models.kernel:Kernel",
    "dense": "toolkit.models.nets:DenseNet",
    "resnet": "toolkit.models.nets:ResidualNet",
    "tabm": "toolkit.models.nets:TabM",
    "cnn": "toolkit.models.nets:ConvolutionalNet",
    "tanimoto_kernel": "toolkit.models.tanimoto:TanimotoKernel",
    "tanimoto_neighbours": "toolkit.models.tanimoto:TanimotoNeighbours",
    "graph_attention": "toolkit.models.graphs:GraphAttention",
    "finetune": "toolkit.models.vision:FineTuned",
    "small_cnn": "toolkit.models.vision:SmallCnn",
    "resnet3d": "toolkit.models.vision:Resnet3d",
    "one_vs_rest": "toolkit.models.multilabel:OneVsRest",
    "chain": "toolkit.models.multilabel:Chain",
    "powerset": "toolkit.models.multilabel:Powerset",
}
