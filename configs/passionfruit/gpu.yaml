competition: passionfruit
folds: {count: 5}
workers: 1

pipeline:
  maps:
    dino: {backbone: vit_base_patch14_dinov2.lvd142m, size: 448, stages: [5, 8, 11]}

models:
  head:
    use: diagnosed
    maps: dino
    model: {use: frozen_detector, maps: dino, epochs: 30, width: 128, augment: [flip, vflip, turn], test_flips: [flip]}
  one_stage:
    use: diagnosed
    maps: dino
    model:
      <<: &training
        size: 512
        epochs: 30
        batch_size: 16
        learning_rate: 0.0003
        augment: [flip, vflip, turn, rotate, zoom, shift, colour]
        test_flips: [flip]
      use: detector
      backbone: efficientnet_b4.ra2_in1k
      width: 128
      depth: 4
  faster_rcnn:
    use: diagnosed
    maps: dino
    model: {<<: *training, use: faster_rcnn, backbone: resnet101.a1_in1k, width: 256, hidden: 1024, regions: 256}
