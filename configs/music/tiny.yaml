competition: music
data: {demo_rows: 400}
folds: {count: 2}
models:
  logistic: {use: tag_logistic, others: 0, steps: 10}
decision: half_f1
