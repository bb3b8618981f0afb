competition: music
folds: {count: 4}

# Few tracks call for tight priors, and many for loose ones. The blend finds out which there are.
models:
  logistic: {use: tag_logistic}
  dense: {use: dense, features: [logits], epochs: 6, width: 512, depth: 1, learning_rate: 0.01}

blend: {metric: logloss}
decision: label_thresholds
