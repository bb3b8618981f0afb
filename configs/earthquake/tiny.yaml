competition: earthquake
data: {demo_rows: 900}
folds: {count: 3}
features:
  regions:
    - {use: target_encode, columns: [geo_level_1_id, geo_level_2_id, geo_level_3_id], hierarchy: true}
models:
  lightgbm: {use: lightgbm, features: regions, rounds: 30, learning_rate: 0.15, leaves: 6, patience: 10}
  logistic: {use: logistic, features: regions, C: 0.1}
