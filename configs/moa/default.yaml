competition: moa
data: {demo_rows: 600}
folds: {count: 3}
features:
  components:
    - {use: pca, columns: [g-*, c-*], components: 40, keep: false}
models:
  dense: {use: dense, features: components, epochs: 8, width: 48, depth: 1, learning_rate: 0.02, label_smoothing: 0.001}
  kernel: {use: kernel, features: components, centres: 200}
