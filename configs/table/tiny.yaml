competition: table
data: {demo_rows: 600}
folds: {count: 3}
models:
  lightgbm: {use: lightgbm, rounds: 30, learning_rate: 0.15, leaves: 6, patience: 10}
