competition: passionfruit
note: >-
  Scaled down: one held-out fifth, 160 pixels, few epochs, and an ImageNet ResNet-18 in place of both Faster R-CNN's
  COCO weights and VGG16.
folds: {count: 5, holdout: true}

models:
  augmented:
    <<: &net {use: faster_rcnn, size: 160, stride: 16, epochs: 10, batch_size: 4, regions: 32, most_boxes: 30}
    augment: [flip, vflip, rotate, colour, zoom, shift]
  plain: {<<: *net, augment: []}
  regressor: {use: one_box, model: {use: finetune, size: 128, epochs: 6}}

blend: {models: [augmented]}

claims:
  - what: Faster R-CNN
    model: plain
    claimed: 0.71
    gap: &scale The report trained on all 3,001 photos at full size, on a GPU, and was scored on the official test set.
  - {what: Faster R-CNN with augmentation, model: augmented, claimed: 0.81, gap: *scale}
  - {what: Box regressor, model: regressor, claimed: dropped, gap: It can find only one fruit in a photo.}
  - what: One box a photo
    figure: mAP with one box a photo
    claimed: 0.24
    gap: Ours keeps the surest box. Three photos in four have one fruit, so that alone cannot cost as much.
  - what: Swapped coordinates
    figure: mAP with x and y swapped
    claimed: costly
    gap: A large fruit near the centre of a square photo still overlaps its mirror image.
