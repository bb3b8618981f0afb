competition: news
note: The transformer's settings are untried on a GPU.
folds: {count: 5}
workers: 1  # one net on the GPU at a time

features:
  clean:
    - &clean {use: clean_text, boilerplate: 5}
  meanings:
    - *clean
    - {use: topics, corpus: articles, components: 40, ngrams: {unit: char, sizes: [4, 6], least_rows: 3}, fade: 10, keep: true}
    - {use: word_vectors, corpus: articles, fade: 10, keep: true}
    - {use: word_vectors, corpus: articles, first: 8, keep: true, name: headline}

# An article's topic is mostly in its headline and first sentence, so most views favour those.
models:
  nbsvm:
    use: text_nbsvm
    features: clean
    balanced: true
    ngrams:
      - {unit: word, fade: 10, weight: 0.5}
      - {unit: char, sizes: [5, 5], first: 10, least_rows: 3, weight: 0.5}
  kernel:
    use: text_kernel
    features: meanings
    balance: 0.3
    blocks: {topic *: 0.35, vector *: 0.3, headline *: 0.15}
    ngrams:
      - {unit: char, sizes: [4, 6], weight: 0.3}
      - {unit: char, sizes: [4, 6], fade: 10, weight: 0.2}
      - {unit: char, sizes: [4, 6], first: 20, weight: 0.15}
      - {unit: char, sizes: [4, 6], first: 6, weight: 0.2}
      - {unit: word, sizes: [1, 2], weight: 0.15}
  transformer: {use: transformer, features: clean, backbone: FacebookAI/xlm-roberta-base, length: 256, chunks: 4, epochs: 10}

# Accuracy moves in steps, so weights chosen on it are mostly noise.
blend: {metric: logloss, mean: geometric}
