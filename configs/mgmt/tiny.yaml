competition: mgmt
data: {demo_rows: 32}
pipeline: {slices: 4, size: 16, thumbnail: [2, 8, 8]}
folds: {count: 4, repeats: 2}
models:
  statistics: {use: logistic, features: [{use: keep, columns: [scan_*]}], C: 0.1}
  components: {use: components, components: 4, model: {use: logistic, C: 0.01}}
blend: {method: equal}
