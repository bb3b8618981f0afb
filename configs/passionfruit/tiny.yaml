competition: passionfruit
data: {demo_rows: 48}
folds: {count: 2}
pipeline:
  maps:
    maps: {backbone: "untrained:test_resnet", size: 64, stages: [0, 2]}
models:
  head:
    use: diagnosed
    model: {use: frozen_detector, epochs: 20, width: 16, depth: 3, dropout: 0, most_boxes: 5, learning_rate: 0.02}
