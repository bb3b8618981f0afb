competition: images
data: {demo_rows: 90}
pipeline:
  embeddings:
    net: {backbone: "untrained:test_resnet", size: 32}
folds: {count: 3}
models:
  ridge: {use: ridge, alpha: 30}
  cnn: {use: small_cnn, size: 16, channels: [8, 8], epochs: 4, batch_size: 10, learning_rate: 0.01, augment: [flip]}
