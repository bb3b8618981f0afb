competition: music
folds: {count: 4}

models:
  logistic: {use: tag_logistic}
  # For whatever is not linear in the logits. The blend leaves it out if there is nothing.
  dense: {use: dense, features: [logits], epochs: 4, width: 256, depth: 1, learning_rate: 0.005}

blend: {metric: logloss}
decision: half_f1
