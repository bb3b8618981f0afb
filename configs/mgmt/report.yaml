competition: mgmt
note: >-
  Scaled down: the 20 slices of a series are spread over the middle of the brain, and principal components see them
  at 32 pixels, not 256. The pretrained nets see 3 of them at 64 pixels, not 224, for 3 epochs.
pipeline: {slices: 20, size: 64, thumbnail: [20, 32, 32], label_scores: true}
folds: {count: 4}

features:
  own: [{use: keep, columns: [own_*]}]

models:
  logistic: {use: components, model: logistic}
  tree: {use: components, model: tree}
  svm: {use: components, model: svm}
  knn: {use: components, model: knn}
  forest: {use: components, model: forest}
  boosting: {use: components, model: &boosting {use: sklearn.ensemble.GradientBoostingClassifier, max_features: sqrt}}
  mlp: {use: components, model: mlp}
  # The same seven on a table of your own, if data.features names one.
  own_logistic: {use: logistic, features: own}
  own_tree: {use: tree, features: own}
  own_svm: {use: svm, features: own}
  own_knn: {use: knn, features: own}
  own_forest: {use: forest, features: own}
  own_boosting: {<<: *boosting, features: own}
  own_mlp: {use: mlp, features: own}
  cnn: {use: small_cnn, size: 32, slices: 4, grey: true, channels: [8, 16, 32], epochs: 6}
  efficientnet_flair: &efficientnet
    use: finetune
    backbone: efficientnet_b0.ra_in1k
    media: [FLAIR]
    size: 64
    slices: 3
    frozen: 0.85
    hidden: 64
    dropout: 0.3
    epochs: 3
  efficientnet_t1w: {<<: *efficientnet, media: [T1w]}
  efficientnet_t1wce: {<<: *efficientnet, media: [T1wCE]}
  efficientnet_t2w: {<<: *efficientnet, media: [T2w]}
  resnet50_flair: &resnet50 {<<: *efficientnet, backbone: resnet50.a1_in1k, frozen: 0.95}
  resnet50_t1w: {<<: *resnet50, media: [T1w]}
  resnet50_t1wce: {<<: *resnet50, media: [T1wCE]}
  resnet50_t2w: {<<: *resnet50, media: [T2w]}
  # Its wish list in one model: a 3D net, the four series fused, and augmentation.
  resnet3d: {use: resnet3d, size: 32, slices: 8, channels: [8, 16, 32], epochs: 8, mixed_precision: false, augment: [flip, rotate, shift]}

blend: {method: equal}

claims:
  - what: SVM on principal components, AUC
    model: svm
    claimed: 0.59
    gap: It was the best of seven, and on a fifth of the cases a useless model's AUC has a standard error of 0.054.
  - {what: "Logistic regression, AUC", model: logistic, claimed: below SVM, gap: &noise Differences this small are noise.}
  - {what: "Decision tree, AUC", model: tree, claimed: below SVM, gap: *noise}
  - {what: "k-nearest neighbours, AUC", model: knn, claimed: below SVM, gap: *noise}
  - {what: "Random forest, AUC", model: forest, claimed: below SVM, gap: *noise}
  - {what: "Gradient boosting, AUC", model: boosting, claimed: below SVM, gap: *noise}
  - {what: "Perceptron net, AUC", model: mlp, claimed: below SVM, gap: *noise}
  - {what: "Three-layer CNN, AUC", model: cnn, claimed: chance, gap: "The report gave no sizes, so these are ours."}
  - what: EfficientNet on FLAIR, accuracy
    model: efficientnet_flair
    metric: accuracy
    claimed: &best at best 0.57
    gap: That was the best of eight nets, and always answering "methylated" scores about 0.52.
  - {what: "EfficientNet on T1w, accuracy", model: efficientnet_t1w, metric: accuracy, claimed: *best, gap: &same As above.}
  - {what: "EfficientNet on T1wCE, accuracy", model: efficientnet_t1wce, metric: accuracy, claimed: *best, gap: *same}
  - {what: "EfficientNet on T2w, accuracy", model: efficientnet_t2w, metric: accuracy, claimed: *best, gap: *same}
  - {what: "ResNet-50 on FLAIR, accuracy", model: resnet50_flair, metric: accuracy, claimed: *best, gap: *same}
  - {what: "ResNet-50 on T1w, accuracy", model: resnet50_t1w, metric: accuracy, claimed: *best, gap: *same}
  - {what: "ResNet-50 on T1wCE, accuracy", model: resnet50_t1wce, metric: accuracy, claimed: *best, gap: *same}
  - {what: "ResNet-50 on T2w, accuracy", model: resnet50_t2w, metric: accuracy, claimed: *best, gap: *same}
  - {what: "3D net on all four series, AUC", model: resnet3d, claimed: not tried, gap: It was on the report's wish list.}
