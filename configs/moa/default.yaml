competition: moa
folds: {count: 6}

features:
  components:
    - {use: row_statistics, columns: [g-*], statistics: [mean, std]}
    - {use: pca, columns: [g-*], components: 200, keep: false}
    - {use: pca, columns: [c-*], components: 5, keep: false}
  # What the winning nets were fed.
  quantiles:
    - {use: row_statistics, columns: [g-*]}
    - {use: row_statistics, columns: [c-*]}
    - {use: quantile, columns: [g-*, c-*, row *]}
    - {use: pca, columns: [g-*], components: 50}
    - {use: pca, columns: [c-*], components: 15}

# In order of gain per second, since a budget takes them from the top.
models:
  dense: &net
    use: dense
    features: components
    epochs: 10
    width: 512
    dropout: 0.3
    input_dropout: 0.1
    learning_rate: 0.01
    weight_decay: 1.0
    label_smoothing: 0.0005
  kernel: {use: kernel, features: components, centres: 3000, gamma: 1.0}
  resnet: {<<: *net, use: resnet, features: quantiles, epochs: 10, dropout: 0.5, input_dropout: 0.4}
  cnn: {<<: *net, use: cnn, features: quantiles, epochs: 8, dropout: 0.3, input_dropout: 0.3}
  tabm: {<<: *net, use: tabm, epochs: 12, width: 384, members: 4, waves: 0, dropout: 0.3, weight_decay: 0.3, learning_rate: 0.006}
