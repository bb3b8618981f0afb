competition: pawpularity
data: {demo_rows: 90}
pipeline:
  embeddings:
    net: {backbone: "untrained:test_resnet", size: 32}
folds: {count: 3}
features:
  embedded: [{use: keep, columns: [net_*]}]
  flags: [{use: keep, columns: ["[A-Z]*"]}]
models:
  flags: {use: ridge, features: flags, alpha: 300}
  svr: {use: svr, features: embedded}
  fused: {use: small_cnn, size: 16, channels: [8, 8], epochs: 4, batch_size: 10, learning_rate: 0.01, table: ["[A-Z]*"]}
