competition: table
data: {demo_rows: 600}
pipeline: {portfolio: false}
folds: {count: 3}
models:
  lightgbm: {use: lightgbm, features: encoded, rounds: 30, learning_rate: 0.15, leaves: 6, patience: 10}
  linear: {use: wide_linear, features: plain}
