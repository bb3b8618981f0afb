competition: music
note: >-
  Scaled down: 3,000 tracks and two folds. The forests have a tenth of the trees (10, and 30 for the tuned one), and the label
  powerset learns from 500 tracks. The claimed figures are on the real tracks, all of them.
data: {demo_rows: 3000}
sample: 3000
folds: {count: 2}

features:
  tags: [{use: drop, columns: &categories [genres-*, instruments-*, mood-*]}]
  categories: [{use: keep, columns: *categories}]

models:
  # With equal priors, the batched fit is one-against-rest logistic regression.
  logistic: &plain {use: tag_logistic, logits: false, own: 0.1, category: 0.1, siblings: 0.1, others: 0.1}
  logistic_tuned: {<<: *plain, nested: 4, space: {category: null, siblings: null, own: {low: 0.1, high: 3.0, log: true}}}
  naive_bayes: {use: naive_bayes}
  powerset: {use: powerset, hard: true, features: [{use: sample, rows: 500}], model: {use: ridge, alpha: 100}}
  chain: {use: chain, model: {use: logistic, C: 0.01, tol: 0.003}}
  own_score: {use: tag_logistic, logits: false, own: 10, category: 0, siblings: 0, others: 0}
  categories: {<<: *plain, features: categories}
  logistic_layer: {<<: *plain, features: tags}
  tag_nets: {use: tag_nets, width: 3, epochs: 20, learning_rate: 0.01, weight_decay: 1.0}
  class_nets: {use: by_class, model: {use: dense, width: 128, depth: 1, epochs: 20, learning_rate: 0.01, dropout: 0.3}}
  forest: {use: forest, n_estimators: 10}
  forest_tuned: {use: forest, n_estimators: 30, max_depth: 50, max_features: sqrt, bootstrap: true}

blend: {models: [forest_tuned]}
decision: grid_thresholds

# A claim that names the metric is scored at a threshold of 0.5, and the others with cross-fitted thresholds.
claims:
  - {what: "One-against-rest logistic regression, board", model: logistic, claimed: 0.37, <<: &half {metric: f1_weighted, gap: "Ours is CV on fewer tracks, at a threshold of 0.5."}}
  - {what: "The same, tuned, local", model: logistic_tuned, claimed: 0.528, gap: "Ours is cross-fitted. The report's board score suggests that its local one was not."}
  - {what: "The same, tuned, board", model: logistic_tuned, claimed: 0.397, <<: *half}
  - {what: Gaussian naive Bayes, model: naive_bayes, claimed: tried, <<: *half}
  - {what: "Label powerset, local", model: powerset, claimed: 0.233, metric: f1_weighted, gap: "With 248 tags, few of 500 tracks share a set."}
  - {what: "Classifier chains, local", model: chain, claimed: 0.358, <<: *half}
  - {what: "Classifier chains, board", model: chain, claimed: 0.30, <<: *half}
  - {what: A model for each tag on its own score, model: own_score, claimed: 0.37, <<: *half}
  - {what: A model for each tag on the 41 extra columns, model: categories, claimed: 0.135, <<: *half}
  - {what: "A logistic layer on the 248 scores, board", model: logistic_layer, claimed: 0.41, <<: *half}
  - {what: "A three-neuron net for each tag, board", model: tag_nets, claimed: 0.44, <<: *half}
  - {what: One net for each class, model: class_nets, claimed: 0.45, <<: *half}
  - {what: Random forest, model: forest, claimed: 0.3632, metric: f1_weighted, gap: &small "Ours is one small forest on few tracks, so few of its splits concern any one tag."}
  - {what: "Random forest, a threshold for each tag", model: forest, claimed: 0.4565, gap: *small}
  - {what: "Tuned forest with thresholds, local", model: forest_tuned, claimed: 0.465, gap: *small}
  - {what: "Tuned forest with thresholds, board", model: forest_tuned, claimed: 0.45, gap: *small}
