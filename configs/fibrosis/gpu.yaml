competition: fibrosis
note: The winners' pairing of a quantile net with EfficientNet on CT slices. It has not been tried on a GPU.
pipeline: {decoded: 64, slices: 24, size: 512}
folds: {count: 5}
workers: 1

models:
  laplace: laplace
  # The winner gained by leaving Percent out.
  quantile_net: {use: quantile_net, seeds: 5, width: 100, columns: &traits [male, smoker, never_smoked, Age, Weeks]}
  efficientnet:
    use: decline_rate
    model:
      use: finetune
      backbone: efficientnet_b5.sw_in12k_ft_in1k
      size: 512
      slices: 8
      table: *traits
      loss: l1
      dropout: 0.4
      epochs: 20
      batch_size: 4
      learning_rate: 0.0003
      augment: [flip, rotate, zoom, shift]
      test_flips: [flip]
  resnet3d:
    use: decline_rate
    model: {use: resnet3d, size: 192, slices: 24, channels: [32, 64, 128, 256], table: *traits, loss: l1, epochs: 30, batch_size: 8, augment: [flip, zoom, shift]}

decision: confidence
