competition: pawpularity
note: >-
  Scaled down: the pretrained nets see about 100 pixels for two epochs, with their lower layers frozen.
  The report calls its figures R², but ranks them as if they were RMSE / 100, so both are shown.
data: {demo_rows: 100}
folds: {count: 5}

features:
  flags: [{use: keep, columns: &flags ["[A-Z]*"]}]  # the twelve flags are the columns with a capital

models:
  linear: {use: sklearn.linear_model.LinearRegression, features: flags}
  lasso: {use: lasso, features: flags, alpha: 0.1}
  forest: {use: forest, features: flags}
  svr: {use: svm, features: flags}
  dense: {use: dense, features: flags, width: 32, epochs: 10}
  small_cnn: {use: small_cnn, epochs: 4, augment: &augment [rotate, flip, colour]}
  resnet: &resnet {use: finetune, backbone: resnet50.a1_in1k, size: 96, frozen: 0.85, epochs: 2, augment: *augment}
  resnet_with_flags: {<<: *resnet, table: *flags, hidden: 64}
  efficientnet: &efficientnet {<<: *resnet, backbone: efficientnet_b0.ra_in1k, frozen: 0.7}
  efficientnet_with_flags: {<<: *efficientnet, table: *flags, hidden: 64}
  transformer:
    {<<: *resnet, backbone: vit_small_patch14_dinov2.lvd142m, size: 98, learning_rate: 3e-4, backbone_rate: 0.1, loss: bce}

blend: {models: [resnet_with_flags]}

claims:
  - &on_flags
    what: Linear regression on the flags, RMSE / 100
    model: linear
    metric: scaled_rmse
    claimed: 0.203 to 0.21
    gap: The flags say almost nothing, and the mean alone gives 0.206 on the real table.
  - {<<: *on_flags, what: "Lasso on the flags, RMSE / 100", model: lasso}
  - {<<: *on_flags, what: "Random forest on the flags, RMSE / 100", model: forest}
  - {<<: *on_flags, what: "Support vector regression on the flags, RMSE / 100", model: svr}
  - {<<: *on_flags, what: "Dense net on the flags, RMSE / 100", model: dense}
  - &on_photos
    what: Small CNN, RMSE / 100
    model: small_cnn
    metric: scaled_rmse
    claimed: worse than the flags
    gap: Needs the photos. Ours is scaled down.
  - {<<: *on_photos, what: "ResNet-50, RMSE / 100", model: resnet, claimed: 0.193}
  - {<<: *on_photos, what: "ResNet-50 with the flags, RMSE / 100", model: resnet_with_flags, claimed: 0.188}
  - &unclear
    what: EfficientNet-B0, RMSE / 100
    model: efficientnet
    metric: scaled_rmse
    claimed: 0.094
    gap: The figure fits neither reading. The winners reached an RMSE / 100 of 0.168.
  - {<<: *unclear, what: "EfficientNet-B0, R²", metric: r2}
  - {<<: *unclear, what: "EfficientNet-B0 with the flags, RMSE / 100", model: efficientnet_with_flags, claimed: 0.142}
  - {<<: *unclear, what: "EfficientNet-B0 with the flags, R²", model: efficientnet_with_flags, metric: r2, claimed: 0.142}
  - {<<: *on_photos, what: "Vision transformer, RMSE / 100", model: transformer, claimed: unfinished}
