competition: playlist
folds: {count: 6, holdout: true}
refit: true
models:
  retrieved: {use: retrieved}  # a few seconds, so that any budget has a submission
  ranked: {use: ranked}
blend: {models: [ranked]}
