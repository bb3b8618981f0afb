competition: fibrosis
data: {demo_rows: 30}
pipeline: {decoded: 6, slices: 3, size: 16}
folds: {count: 3}
models:
  laplace: {use: laplace, columns: [smoker, ct_dense]}
  quantiles: quantiles
  mixed_effects: mixed_effects
  ridge: {use: decline_rate, model: {use: ridge, alpha: 30}}
decision: confidence
