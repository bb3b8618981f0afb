competition: fibrosis
note: >-
  Scaled down: the nets see 12 slices at 64 pixels, not 512. Patients whose mask fails are kept.
  R², MAE and MSE are taken on each patient's last three visits, from the first visit alone.
pipeline: {weekly_errors: true}
folds: {count: 4}

features:
  table:
    - {use: keep, columns: [Weeks, FVC, Percent, Age, male, smoker, never_smoked, elapsed]}
    - clip_outliers
  with_ct:
    - {use: keep, columns: [Weeks, FVC, Percent, Age, male, smoker, never_smoked, elapsed, ct_*]}
    - clip_outliers

models:
  median_rate: median_rate
  svr: {use: per_visit, target: capacity, model: {use: svm, features: table, C: 1}}
  forest: {use: per_visit, target: capacity, model: {use: forest, features: table, max_features: 1.0}}
  knn: {use: per_visit, target: capacity, model: {use: knn, features: table}}
  svr_ct: {use: per_visit, target: capacity, model: {use: svm, features: with_ct, C: 1}}
  forest_ct: {use: per_visit, target: capacity, model: {use: forest, features: with_ct, max_features: 1.0}}
  knn_ct: {use: per_visit, target: capacity, model: {use: knn, features: with_ct}}
  lenet_zeros: {use: weekly, unmeasured: zeros, model: &lenet {use: lenet, epochs: 20, mixed_precision: false}}
  lenet_masked: {use: weekly, unmeasured: masked, model: *lenet}
  # Its wish list: a 3D net, and image and table in one model.
  resnet3d:
    use: decline_rate
    model: {use: resnet3d, size: 32, slices: 8, channels: [8, 16, 32], epochs: 10, mixed_precision: false, loss: l1}
  cnn_and_table:
    use: decline_rate
    model: {use: small_cnn, size: 48, slices: 4, grey: true, channels: [8, 16, 32], epochs: 10, loss: l1, table: [male, smoker, never_smoked, Age, Percent]}

blend: {models: [svr, forest, svr_ct, forest_ct, resnet3d, cnn_and_table]}
decision: confidence

claims:
  - {what: "SVR, R²", model: svr, metric: r2, claimed: the better baseline, gap: &first Nearly all of R² comes from knowing the first FVC.}
  - {what: "SVR, MAE", model: svr, metric: mae, claimed: the better baseline, gap: &bends An RBF kernel bends what is almost a straight line in the first FVC.}
  - {what: "SVR, MSE", model: svr, metric: mse, claimed: the better baseline, gap: *bends}
  - {what: "Random forest, R²", model: forest, metric: r2, claimed: behind SVR, gap: *first}
  - {what: "Random forest, MAE", model: forest, metric: mae, claimed: behind SVR, gap: &late We score the last three visits alone.}
  - {what: "Random forest, MSE", model: forest, metric: mse, claimed: behind SVR, gap: *late}
  - {what: "k-nearest neighbours, MAE", model: knn, metric: mae, claimed: not given, gap: The nearest rows are one patient's visits.}
  - {what: "SVR with 27 CT features, MAE", model: svr_ct, metric: mae, claimed: helped, gap: &ct "The report did not list its 27 features, so these are ours."}
  - {what: "Random forest with them, MAE", model: forest_ct, metric: mae, claimed: helped most, gap: *ct}
  - {what: "k-nearest neighbours with them, MAE", model: knn_ct, metric: mae, claimed: helped most, gap: *ct}
  - {what: "LeNet as described, MAE", figure: "lenet_zeros: MAE with zeros", claimed: 183, gap: Over nine in ten of its targets are zeros.}
  - {what: "Predicting all zeros, MAE", figure: "all zeros: MAE with zeros", claimed: not given, gap: The same target with no model at all.}
  - {what: "LeNet with unmeasured weeks masked, MAE", figure: "lenet_masked: MAE on measured weeks", claimed: not given, gap: It sees the scan but not the first FVC.}
  - {what: "The median rate of decline, MAE", model: median_rate, metric: mae, claimed: not given, gap: The baseline that any model should beat.}
  - {what: The official metric, claimed: not used, gap: The report predicted no Confidence.}
