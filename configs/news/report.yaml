competition: news
calibration: none
note: >-
  Scaled down: four folds, where the report's CNN had ten; the 5,000 commonest words; one fold in ten of the sentences.
  The report gave no settings, so these are ours. Nothing is stemmed, as nothing was there.
  Stop words are derived from the corpus; the report wanted some and had none.
folds: {count: 4}
pipeline:
  means: {"discriminant features, mean": discriminant_, "topic features, mean": topic_}

features:
  clean:
    - &clean {use: clean_text}
    - &stop {use: stop_words}
  discriminants: [*clean, *stop, {use: topics, components: 200, passes: 2}, {use: discriminants}]
  topics: [*clean, *stop, {use: topics, method: lda, components: 20, passes: 10, ngrams: &counts {most: 5000, tfidf: false}}]

models:
  counts_bayes: {use: text_bayes, features: clean, ngrams: [*counts]}
  counts_svm: {<<: &svm {use: text_linear, features: clean, estimator: sklearn.svm.LinearSVC, tol: 0.05}, ngrams: [*counts]}
  counts_forest: {<<: &forest {use: text_linear, features: clean, estimator: forest, n_estimators: 60}, ngrams: [*counts]}
  counts_logistic: {<<: &logistic {use: text_linear, features: clean, estimator: logistic, max_iter: 60}, ngrams: [*counts]}
  counts_net:
    <<: &net {use: text_linear, features: clean, estimator: mlp, hidden_layer_sizes: [50], max_iter: 15, learning_rate_init: 0.005}
    ngrams: [*counts]
  tfidf_bayes: {use: text_bayes, features: clean, ngrams: &tfidf [{most: 5000}]}
  tfidf_svm: {<<: *svm, ngrams: *tfidf}
  tfidf_forest: {<<: *forest, ngrams: *tfidf}
  tfidf_logistic: {<<: *logistic, ngrams: *tfidf}
  tfidf_net: {<<: *net, ngrams: *tfidf}
  discriminant_bayes: {use: naive_bayes, features: discriminants}
  discriminant_svm: {use: svm, features: discriminants}
  discriminant_forest: {use: forest, features: discriminants, n_estimators: 60}
  discriminant_logistic: {use: logistic, features: discriminants}
  discriminant_net: {use: mlp, features: discriminants}
  topic_bayes: {use: naive_bayes, features: topics}
  topic_svm: {use: svm, features: topics}
  topic_forest: {use: forest, features: topics, n_estimators: 60}
  topic_logistic: {use: logistic, features: topics}
  topic_net: {use: mlp, features: topics}
  cnn: {use: text_cnn, features: clean}
  cnn_brief: {use: text_cnn, <<: &brief {features: clean, epochs: 5, learning_rate: 0.001, schedule: constant}}
  cnn_carried_over: {use: carried_over, <<: *brief}
  cnn_by_sentence: {use: by_sentence, columns: [Text], epochs: 5, length: 40, batch_size: 128}

blend: {models: [cnn]}

claims:
  - {what: "Naive Bayes, counts", model: counts_bayes, claimed: 0.45, gap: The report does not say which features it had.}
  - {what: "Naive Bayes, TF-IDF", model: tfidf_bayes, claimed: 0.45, gap: Smoothing of 1 swamps values this small.}
  - what: Logistic regression, TF-IDF
    model: tfidf_logistic
    claimed: 0.374
    gap: It depends on the penalty and the vocabulary, which the report does not give.
  - what: LDA as discriminants, mean of five models
    figure: discriminant features, mean
    claimed: 0.495
    gap: &shrunk Ours are shrunk, and out of fold. Plain ones overfit when there are more words than articles.
  - {what: "LDA as discriminants, net", model: discriminant_net, claimed: 0.586, gap: *shrunk}
  - what: LDA as topics, mean of five models
    figure: topic features, mean
    claimed: 0.495
    gap: &topics Topics found without labels follow the editors' only in part.
  - {what: "LDA as topics, net", model: topic_net, claimed: 0.586, gap: *topics}
  - what: CNN on one split
    model: cnn_brief
    claimed: 0.204
    gap: Ours has five slow epochs. With two it says little but POLITICS, which is 19% of the real articles.
  - {what: "CNN under CV", model: cnn, claimed: 0.782, gap: "Ours is a new net for each fold, trained in full."}
  - what: CNN under CV, if one net is trained on through ten folds (a leak)
    model: cnn_carried_over
    detail: accuracy as seen
    claimed: 0.782
    gap: >-
      The five epochs above, ten times over. The figure rises with the epochs, and five were chosen as fitting the claim.
      Its row among the models is the same net on unseen articles.
  - what: CNN under CV, if sentences are split in place of articles (a leak)
    model: cnn_by_sentence
    detail: accuracy as seen
    claimed: 0.782
    gap: One sentence says too little for this leak to be the cause.
