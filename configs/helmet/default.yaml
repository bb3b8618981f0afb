competition: helmet
folds: {count: 2}
models:
  supplied: {use: helmets}
decision: impacts
