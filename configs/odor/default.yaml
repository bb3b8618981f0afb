competition: odor
# A twin or a close relative in the training rows is worth much, so the test rows get models that saw them all.
refit: true

features:
  kernel_scores:
    - use: tanimoto_scores
      keep: true
      # The rows come from several catalogues, each with its own raters and its own way to write a SMILES.
      similarity: &similarity {morgan: 1, paths: 1, descriptors: 3, spelling: 1.5}
    - descriptors

models:
  kernel: {use: tanimoto_kernel, similarity: *similarity}
  net:
    use: dense
    features: kernel_scores
    epochs: 15
    batch_size: 128
    learning_rate: 0.004
    width: 384
    dropout: 0.4
    input_dropout: 0.15

# Decoding is too slow to repeat for each mixture, and it needs good chances above all.
blend: {metric: logloss}
decision: expected_jaccard
