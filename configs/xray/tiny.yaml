competition: xray
data: {demo_rows: 60}
folds: {count: 2}
pipeline:
  side: 64
  pixels: 8
  maps:
    maps: {backbone: "untrained:test_resnet", size: 64, stages: [0, 2]}
models:
  normal: {use: logistic, C: 0.1}
  head: {use: frozen_detector, epochs: 25, width: 24, dropout: 0, most_boxes: 20, learning_rate: 0.02}
blend: {method: equal}
decision: screen
