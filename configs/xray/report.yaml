competition: xray
note: >-
  Scaled down: the nets see 96 or 128 pixels rather than 256, for a few epochs rather than 20, and Faster R-CNN starts from an
  ImageNet ResNet-18 rather than from COCO weights. The classical models use the five folds, not a 70/30 split.
data: {demo_rows: 100}
folds: {count: 5}
pipeline: {side: 256, pixels: 32}

features:
  pca: [{use: pca, components: 20, keep: false}]
  lasso: [{use: coefficients, penalty: lasso, alpha: 0.02, keep: 20}]
  ridge: [{use: coefficients, penalty: ridge, alpha: 10, keep: 20}]

models:
  faster_rcnn:
    use: faster_rcnn
    size: 128
    deepest: 16
    width: 48
    hidden: 128
    regions: 24
    epochs: 5
    batch_size: 4
    learning_rate: 0.002
    augment: [flip, colour]
  resnet18: {use: finetune, size: 96, epochs: 3, batch_size: 8, augment: [flip, colour]}
  pca_logistic: {use: logistic, features: pca}
  pca_svm: {use: svm, features: pca}
  pca_mlp: {use: mlp, features: pca}
  pca_forest: {use: forest, features: pca}
  lasso_logistic: {use: logistic, features: lasso}
  lasso_svm: {use: svm, features: lasso}
  lasso_mlp: {use: mlp, features: lasso}
  lasso_forest: {use: forest, features: lasso}
  ridge_logistic: {use: logistic, features: ridge}
  ridge_svm: {use: svm, features: ridge}
  ridge_mlp: {use: mlp, features: ridge}
  ridge_forest: {use: forest, features: ridge}

blend: {method: equal, models: [faster_rcnn, resnet18]}
decision: {use: screen, power: 0, detector_share: 0}

claims:
  - what: Faster R-CNN, CV mAP at IoU 0.5
    metric: voc_map_50
    claimed: 0.64
    gap: The report's CV was three times its score on the board, and it did not say why. Ours counts each lesion once.
  - what: Faster R-CNN, the competition's mAP
    claimed: 0.21
    gap: The report's is on the leaderboard, whose labels are a consensus of five readers.
  - {what: "ResNet-18, accuracy", model: resnet18, metric: normal_accuracy, claimed: 0.77, gap: Ours is smaller and briefer.}
  - &classical
    what: PCA, logistic regression
    model: pca_logistic
    metric: normal_accuracy
    claimed: 0.57 to 0.59
    gap: Ours is normal or not, from 32 x 32 pixels.
  - {<<: *classical, what: "PCA, SVM", model: pca_svm}
  - {<<: *classical, what: "PCA, perceptron net", model: pca_mlp}
  - {<<: *classical, what: "PCA, random forest", model: pca_forest}
  - {<<: *classical, what: "Lasso, logistic regression", model: lasso_logistic}
  - {<<: *classical, what: "Lasso, SVM", model: lasso_svm}
  - {<<: *classical, what: "Lasso, perceptron net", model: lasso_mlp}
  - {<<: *classical, what: "Lasso, random forest", model: lasso_forest}
  - {<<: *classical, what: "Ridge, logistic regression", model: ridge_logistic}
  - {<<: *classical, what: "Ridge, SVM", model: ridge_svm}
  - {<<: *classical, what: "Ridge, perceptron net", model: ridge_mlp}
  - {<<: *classical, what: "Ridge, random forest", model: ridge_forest}
