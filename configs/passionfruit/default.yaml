competition: passionfruit
folds: {count: 4}

pipeline:
  maps:
    # The middle blocks keep the texture that tells the diseases apart, and the edges of small fruit.
    dino: {backbone: vit_small_patch14_dinov2.lvd142m, size: 336, stages: [5, 8, 11]}

models:
  quick:
    use: diagnosed
    maps: dino
    model: {use: frozen_detector, maps: dino, epochs: 3, width: 32, most_boxes: 30}
  head:
    use: diagnosed
    maps: dino
    model:
      use: frozen_detector
      maps: dino
      epochs: 30
      augment: [flip, vflip, turn]
      test_flips: [flip, vflip]
      most_boxes: 30

# The quick model is submitted only if a budget leaves no time for the other.
blend: {models: [head]}
