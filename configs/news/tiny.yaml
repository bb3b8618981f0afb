competition: news
data: {demo_rows: 240, demo_words: 60}
folds: {count: 3}
features:
  meanings:
    - {use: clean_text, boilerplate: 5}
    - {use: topics, corpus: articles, components: 10, keep: true}
models:
  kernel: {use: text_kernel, features: meanings, blocks: {topic *: 0.1}, ngrams: [{unit: char, sizes: [5, 5], fade: 10}]}
  bayes: {use: text_bayes, alpha: 0.3}
blend: {metric: logloss}
