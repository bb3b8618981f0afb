competition: mgmt
folds: {count: 4, repeats: 3}

features:
  scan: [{use: keep, columns: [scan_*]}]
  own: [{use: keep, columns: [own_*]}, {use: quantile, quantiles: 20}]

# With so little signal, every model is strongly regularised and none is tuned.
models:
  statistics: {use: logistic, features: scan, C: 0.02}
  own_logistic: {use: logistic, features: own, C: 0.01}
  components: {use: components, components: 20, model: {use: logistic, C: 0.01}}
  statistics_trees: {use: extra_trees, features: scan, min_samples_leaf: 5}
  own_trees: {use: extra_trees, features: own, min_samples_leaf: 5}
  resnet3d: {use: resnet3d, size: 32, slices: 8, channels: [8, 16, 32], epochs: 6, mixed_precision: false, augment: [flip]}

# Weights chosen on scores this noisy would be noise.
blend: {method: equal}
