competition: xray
folds: {count: 5}
workers: 1
pipeline: {side: 1024}

models:
  normal:
    use: finetune
    backbone: efficientnet_b4.ra2_in1k
    size: 640
    epochs: 10
    learning_rate: 0.0003
    augment: [flip, rotate, zoom, shift, colour]
    test_flips: [flip]
  one_stage:
    <<: &training
      size: 1024
      epochs: 15
      learning_rate: 0.0003
      augment: [flip, zoom, shift, colour]
      test_flips: [flip]
      overlap: 0.4
      least_score: 0.002
    use: detector
    backbone: resnet101.a1_in1k
    width: 128
    depth: 4
  faster_rcnn: {<<: *training, use: faster_rcnn, backbone: resnet50.a1_in1k, width: 256, hidden: 1024, regions: 256}

blend: {method: equal}
decision: screen
