competition: xray
folds: {count: 4}

pipeline:
  side: 256
  maps:
    dino: {backbone: vit_small_patch14_dinov2.lvd142m, size: 252, stages: [5, 11], columns: true}

models:
  normal: {use: logistic, C: 0.01}
  head: {use: frozen_detector, maps: dino, epochs: 20, overlap: 0.4, test_flips: [flip]}

blend: {method: equal}
decision: screen
