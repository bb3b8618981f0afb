# Copy this file and describe your own competition under `data:`. docs/images.md lists the settings.
competition: images
# metric: auc   # accuracy, if left out
data: {}        # as in {target: species, group: site}

pipeline:
  embeddings:
    dino: {backbone: vit_small_patch14_dinov2.lvd142m, size: 224}
    efficientnet: {backbone: efficientnet_b0.ra_in1k, size: 384}

folds: {count: 6}

models:
  kernel: {use: kernel, gamma: 0.3, alpha: 0.05, centres: 4000}
  ridge: {use: ridge, alpha: 300}
