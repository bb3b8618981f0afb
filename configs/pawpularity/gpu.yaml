competition: pawpularity
note: This preset is at the winners' scale, and has not been tried on a GPU.
workers: 1

pipeline:
  embeddings:
    clip: {backbone: vit_large_patch14_clip_336.openai, size: 336, framing: crop, flip: true}
    dino: {backbone: vit_large_patch14_dinov2.lvd142m, size: 448, flip: true}
    convnext: {backbone: convnext_xlarge.fb_in22k_ft_in1k_384, size: 384, flip: true}
    efficientnet: {backbone: tf_efficientnet_l2.ns_jft_in1k_475, size: 475}

folds: {count: 10}

features:
  embedded: [{use: keep, columns: [clip_*, dino_*, convnext_*, efficientnet_*]}]
  flags: [{use: keep, columns: &flags ["[A-Z]*"]}]  # the twelve flags are the columns with a capital

models:
  ridge: {use: ridge, features: embedded, alpha: 20000}
  svr: {use: svr, features: embedded}
  flags: {use: ridge, features: flags, alpha: 10000}
  swin: &net
    use: finetune
    backbone: swin_large_patch4_window12_384.ms_in22k_ft_in1k
    size: 384
    epochs: 4
    batch_size: 16
    learning_rate: 1e-3
    backbone_rate: 0.02
    clip: 1.0
    loss: bce
    augment: [flip, rotate, zoom, colour]
    test_flips: [flip]
  beit_with_flags: {<<: *net, backbone: beit_large_patch16_224.in22k_ft_in22k_in1k, size: 224, table: *flags}
