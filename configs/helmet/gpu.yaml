competition: helmet
note: This preset has not been tried on a GPU.
folds: {count: 4}
workers: 1

models:
  detected:
    use: helmets
    frames_per_video: 40
    impact_videos: 40
    model:
      use: detector
      backbone: resnet50.a1_in1k
      size: 1920
      crop: 384
      stride: 4
      width: 128
      windows: 2
      epochs: 12
      batch_size: 32
      test_flips: [flip]
  supplied: {use: helmets}

decision: impacts
