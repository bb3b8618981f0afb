competition: pawpularity

pipeline:
  embeddings:
    dino: {backbone: vit_small_patch14_dinov2.lvd142m}
    resnet: {backbone: resnet50.a1_in1k}
    efficientnet: {backbone: efficientnet_b0.ra_in1k}

folds: {count: 4}

features:
  embedded: [{use: keep, columns: [dino_*, resnet_*, efficientnet_*]}]
  dino: [{use: keep, columns: [dino_*]}]
  flags: [{use: keep, columns: &flags ["[A-Z]*"]}]  # the twelve flags are the columns with a capital

models:
  ridge: {use: ridge, features: embedded, alpha: 10000}
  svr: {use: svr, features: embedded}
  svr_dino: {use: svr, features: dino}
  flags: {use: ridge, features: flags, alpha: 10000}
  fused:
    use: finetune
    backbone: resnet18.a1_in1k
    size: 128
    frozen: 0.5
    epochs: 3
    table: *flags
    loss: bce
    augment: [flip, rotate, colour]
    test_flips: [flip]
