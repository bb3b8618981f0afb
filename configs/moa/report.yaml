competition: moa
calibration: none
note: >-
  Scaled down: every method is scored on one drug-aware 80/20 split, LightGBM too; forests have 10 to 20 trees; powersets
  learn from 8,000 rows; and the search for a perceptron has 5 trials on 3 inner folds of 5,000 rows.
folds: {count: 5, holdout: true}

features:
  processed:
    - &inflation {use: variance_inflation, columns: [g-*, c-*], limit: 10, stepwise: false}
    - &quantile {use: quantile, columns: [g-*, c-*]}
    - &components {use: pca, columns: [g-*, c-*], components: 0.95, keep: false}
  milder: [{<<: *inflation, limit: 15}]
  sampled: [*inflation, *quantile, *components, &sample {use: sample, rows: 8000}]

models:
  perceptron: &perceptron
    use: dense
    features: processed
    epochs: 10
    width: 512
    dropout: 0.4
    input_dropout: 0.3
    learning_rate: 0.01
    weight_decay: 1.0
    auxiliary_weight: 0
  rounded: {use: rounded, features: processed, model: {<<: *perceptron, features: []}}
  searched: {<<: *perceptron, features: [*inflation, *quantile, *components, {use: sample, rows: 5000}], epochs: 4, nested: 5}
  zeros: {use: zeros}
  milder_limit: {use: constant, features: milder}
  knn_raw: {use: knn}
  knn: {use: knn, features: processed}
  tree_raw: &tree {use: tree, max_depth: 12, max_features: 0.1}
  tree: {<<: *tree, features: processed}
  forest_raw: &forest {use: forest, n_estimators: 10, max_depth: 12}
  forest: {<<: *forest, features: processed}
  powerset: &powerset {use: powerset, features: sampled, hard: true, model: {use: forest, n_estimators: 20, max_depth: 20}}
  powerset_under: {<<: *powerset, features: [*inflation, *quantile, *components, *sample, {use: undersample, floor: 200}]}
  powerset_over: {<<: *powerset, features: [*inflation, *quantile, *components, *sample, {use: oversample, ratio: 0.01}]}
  powerset_smote: {<<: *powerset, features: [*inflation, *quantile, *components, *sample, {use: smote, ratio: 0.01}]}
  lightgbm: {use: lightgbm, rounds: 30, learning_rate: 0.1, leaves: 4, leaf_rows: 40, column_share: 0.15, bins: 15, l2: 5, max_delta_step: 2}

blend: {models: [perceptron]}

claims:
  - what: Columns dropped at an inflation factor of 10
    model: perceptron
    detail: dropped by VarianceInflation
    claimed: 90
    gap: &features This follows from the official features, and here it is counted on the training part alone.
  - {what: Columns dropped at 15, model: milder_limit, detail: dropped by VarianceInflation, claimed: 30, gap: *features}
  - {what: Components for 95% of the variance, model: perceptron, detail: components, claimed: 607, gap: *features}
  - {what: "k-nearest neighbours, raw", model: knn_raw, claimed: 0.1, gap: &zeros A true label given no chance costs 34.5.}
  - {what: "k-nearest neighbours, processed", model: knn, claimed: 0.1, gap: *zeros}
  - {what: "k-nearest neighbours, subset accuracy", model: knn, metric: subset_accuracy, claimed: not given, gap: &drugs "Here no drug is on both sides, but for the frequent ones."}
  - {what: "k-nearest neighbours, Hamming loss", model: knn, metric: hamming, claimed: not given, gap: *drugs}
  - {what: "k-nearest neighbours, zero-one loss", model: knn, metric: zero_one, claimed: not given, gap: *drugs}
  - {what: "Decision tree, raw", model: tree_raw, claimed: not given, gap: *zeros}
  - {what: "Decision tree, processed", model: tree, claimed: not given, gap: *zeros}
  - {what: "Random forest, raw", model: forest_raw, claimed: not given, gap: &small Ours has few trees.}
  - {what: "Random forest, processed", model: forest, claimed: not given, gap: *small}
  - {what: "All zeros, subset accuracy", model: zeros, metric: subset_accuracy, claimed: 0.3857, gap: It is the share of rows with no label in whichever fifth is drawn.}
  - {what: "Powerset, subset accuracy", model: powerset, metric: subset_accuracy, claimed: better, gap: *drugs}
  - {what: "Powerset, log loss", model: powerset, claimed: far worse, gap: &hard Each wrong 0 or 1 costs 34.5.}
  - {what: "Powerset under-sampled, subset accuracy", model: powerset_under, metric: subset_accuracy, claimed: better, gap: *drugs}
  - {what: "Powerset over-sampled, subset accuracy", model: powerset_over, metric: subset_accuracy, claimed: better, gap: *drugs}
  - {what: "Powerset with SMOTE, subset accuracy", model: powerset_smote, metric: subset_accuracy, claimed: better, gap: *drugs}
  - {what: "Rounded probabilities, log loss", model: rounded, claimed: far worse, gap: *hard}
  - {what: "LightGBM, private board", model: lightgbm, claimed: 0.01799, gap: &board "The board's rows are other ones, and ours is a validation score."}
  - {what: "LightGBM, public board", model: lightgbm, claimed: 0.02063, gap: *board}
  - {what: Perceptron from a 15-fit search, model: searched, claimed: no better, gap: Ours searches and learns on fewer rows.}
  - {what: Perceptron tuned by hand, model: perceptron, claimed: 0.0174, gap: *board}
