competition: earthquake
calibration: none
note: "Scaled down: k-nearest neighbours by Manhattan distance learns from 10,000 rows of each fold."
folds: {count: 4}

features:
  selected:
    - &chi {use: chi_squared, drop: 3}
    - &flags {use: rare_flags, share: 0.95}
  sampled: [*chi, *flags, {use: sample, rows: 10000}]

models:
  forest: {use: forest, features: selected, n_estimators: 160, max_depth: 20, max_features: 16, inputs: one_hot}
  knn_euclidean: {use: knn, features: selected, n_neighbors: 15, metric: euclidean}
  knn_manhattan: {use: knn, features: sampled, n_neighbors: 15, metric: manhattan}
  logistic: {use: logistic, features: selected}
  dense: {use: dense, features: selected, epochs: 10, width: 128}
  cnn: {use: cnn, features: selected, epochs: 6, width: 64}

blend: {models: [forest]}

claims:
  - what: Random forest, F1
    model: forest
    claimed: 0.73
    gap: The report had all 260,601 rows. With fewer, the forest sees fewer buildings in each village.
  - {what: "k-nearest neighbours, Euclidean", model: knn_euclidean, claimed: poor, gap: &ids Region ids are not distances.}
  - {what: "k-nearest neighbours, Manhattan", model: knn_manhattan, claimed: poor, gap: *ids}
  - {what: Logistic regression, model: logistic, claimed: poor, gap: Damage is not linear in a region's id.}
  - {what: Dense net, model: dense, claimed: under 0.70, gap: &nets "The report gave no sizes, so these are ours."}
  - {what: 1D CNN, model: cnn, claimed: under 0.70, gap: *nets}
