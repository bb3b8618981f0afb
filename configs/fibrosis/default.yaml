competition: fibrosis
folds: {count: 10}

# In order of gain per second, since a budget takes them from the top.
models:
  laplace: laplace
  quantiles: quantiles
  mixed_effects: mixed_effects
  laplace_ct: {use: laplace, columns: [male, smoker, never_smoked, Age, Percent, Weeks, ct_*], penalty: 1.0}
  cnn:
    use: decline_rate
    model: {use: small_cnn, size: 48, slices: 4, grey: true, channels: [8, 16, 32], epochs: 10, loss: l1, augment: [flip]}

decision: confidence
