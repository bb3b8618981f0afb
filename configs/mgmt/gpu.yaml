competition: mgmt
note: The winner's 3D ResNet-10 on T1wCE, beside nets on all four series. It has not been tried on a GPU.
pipeline:
  slices: 64
  size: 256
  embeddings:
    flair: {backbone: vit_small_patch14_dinov2.lvd142m, media: FLAIR, slices: 16}
    t1wce: {backbone: vit_small_patch14_dinov2.lvd142m, media: T1wCE, slices: 16}
folds: {count: 5, repeats: 2}
workers: 1

models:
  statistics: {use: logistic, features: [{use: keep, columns: [scan_*]}], C: 0.02}
  embeddings: {use: logistic, features: [{use: keep, columns: [flair_*, t1wce_*]}], C: 0.002}
  resnet10_t1wce: &resnet10
    use: resnet3d
    media: [T1wCE]
    size: 256
    slices: 64
    channels: [64, 128, 256, 512]
    epochs: 15
    batch_size: 8
    learning_rate: 0.0001
  resnet10_fused: {<<: *resnet10, media: [], augment: [flip, rotate, zoom, shift], test_flips: [flip]}
  efficientnet_fused:
    use: finetune
    backbone: efficientnet_b0.ra_in1k
    slices: 8
    epochs: 10
    batch_size: 4
    learning_rate: 0.0003
    augment: [flip, rotate, zoom, shift]
    test_flips: [flip]

blend: {method: equal}
