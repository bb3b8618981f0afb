competition: odor
note: >-
  Scaled down: Mordred's seven slowest families are left out; the forests have 30 trees, and the grid two points;
  the other multiclass models see 40 principal components, and the SVM 2,500 rows.
pipeline: {grouped_cv: false}

features:
  mordred: [&mordred {use: descriptors, library: mordred_quick}]
  components: [*mordred, quantile, {use: pca, components: 40, keep: false}]

models:
  # The search sits behind the descriptors, so that its inner folds do not compute them again.
  forest:
    use: toolkit.tuning.nested:Tuned
    features: mordred
    model: {use: forest, n_estimators: 30, max_features: 12}
    search: {min_samples_leaf: [3, 8]}
    sampler: grid
    trials: 2
    inner_folds: 2
    metric: map@3
  word_knn: {use: word_rows, features: components, model: {use: knn, n_neighbors: 50}}
  word_naive_bayes: {use: word_rows, features: components, model: naive_bayes}
  word_logistic: {use: word_rows, features: components, model: {use: logistic, max_iter: 40}}
  word_svm: {use: word_rows, features: components, model: {use: svm, features: [{use: sample, rows: 2500}]}}
  word_forest: {use: word_rows, features: mordred, model: {use: forest, n_estimators: 30, min_samples_leaf: 8}}
  graph_attention: {use: graph_attention, epochs: 12}
  neighbours: {use: tanimoto_neighbours}
  kernel: {use: tanimoto_kernel, similarity: {morgan: 1, paths: 1, spelling: 1}}

blend: {models: [forest]}
decision: {use: top_words, size: 3}

claims:
  - {what: Odor words, figure: words, claimed: 19, gap: The vocabulary has 109.}
  - {what: Mordred descriptors, model: word_forest, detail: descriptors, claimed: "over 1,000", gap: "All its 2D descriptors would be 1,613."}
  - what: Multiclass random forest, its one word
    model: word_forest
    metric: top_word
    claimed: 0.134
    gap: A board score, of an answer that the report does not describe. Five fixed words already score 0.185.
  - {what: Multiclass k-nearest neighbours, model: word_knn, <<: &worse {metric: top_word, claimed: below the forest, gap: "The report gave no settings, so these are ours."}}
  - {what: Multiclass naive Bayes, model: word_naive_bayes, <<: *worse}
  - {what: Multiclass logistic regression, model: word_logistic, <<: *worse}
  - {what: Multiclass SVM, model: word_svm, <<: *worse}
  - what: Multilabel random forest, one sentence of three words
    model: forest
    metric: top_three_words
    claimed: 0.21
    gap: "The report gave no settings. Our grid is searched within each fold, for precision in the top three words."
  - what: Graph-attention net, one sentence of three words
    model: graph_attention
    metric: top_three_words
    claimed: about 0.13
    gap: The report's training was unstable. Ours starts at the base rates, with batch norm and residual layers.
  - what: The board's best, beside Tanimoto neighbours
    model: neighbours
    metric: decoded
    claimed: 0.473
    gap: &best Ours is CV, with five sentences chosen for the expected best Jaccard. The default preset scores higher.
  - {what: "The board's best, beside a Tanimoto kernel", model: kernel, metric: decoded, claimed: 0.473, gap: *best}
