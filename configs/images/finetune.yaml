competition: images
folds: {count: 4}

models:
  efficientnet:
    use: finetune
    backbone: efficientnet_b0.ra_in1k
    size: 224
    frozen: 0.6
    epochs: 4
    augment: [flip, zoom, shift, colour]
    test_flips: [flip]
