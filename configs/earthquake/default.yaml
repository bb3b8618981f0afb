competition: earthquake
folds: {count: 6}

features:
  # What a building's region says about it: how its neighbours fared, and what they are built of.
  neighbours:
    - &damage
      use: target_encode
      columns: [geo_level_1_id, geo_level_2_id, geo_level_3_id]
      hierarchy: true
      smoothing: 5
      inner_folds: 10
    - &counts {use: count_encode, columns: [geo_level_2_id, geo_level_3_id]}
    - use: group_statistics
      by: [geo_level_2_id]
      columns: &build [count_floors_pre_eq, age, "*_percentage", "*_mud_mortar_*", "*_mortar_brick", "*_adobe_mud", "*_timber", "*_bamboo"]
    - {use: group_statistics, by: [geo_level_3_id], columns: *build}
    - {use: rare_flags, share: 0.995}
  # How a building differs from its village, with the larger regions as categories.
  contrasts:
    - *damage
    - *counts
    - {use: formulas, columns: {volume: area_percentage * height_percentage}}
    - use: group_statistics
      by: [geo_level_3_id]
      columns: [age, "*_percentage", count_floors_pre_eq]
      statistics: [difference]
    - {use: cross, columns: [geo_level_1_id, geo_level_2_id]}

# In order of gain per second, since a budget takes them from the top.
models:
  quick: {use: lightgbm, features: neighbours, rounds: 35, learning_rate: 0.2, leaves: 24, column_share: 0.35, bins: 63}
  lightgbm:
    use: lightgbm
    features: neighbours
    extra_trees: true
    rounds: 190
    learning_rate: 0.085
    leaves: 80
    leaf_rows: 8
    column_share: 0.35
    l2: 3
    bins: 63
  lightgbm_regions:
    use: lightgbm
    features: contrasts
    rounds: 160
    learning_rate: 0.07
    leaves: 40
    leaf_rows: 30
    column_share: 0.3
    l2: 5
    bins: 63
    cat_smooth: 20
    min_data_per_group: 20
  dense: {use: dense, features: neighbours, epochs: 10, batch_size: 512, learning_rate: 0.008, dropout: 0.2}
  catboost: {use: catboost, features: neighbours, rounds: 400, learning_rate: 0.12, depth: 7, bins: 63, column_share: 0.3, one_hot_max_size: 16}
  tabm: {use: tabm, features: neighbours, epochs: 10, batch_size: 512, learning_rate: 0.008, width: 128, members: 4, waves: 2}

# Accuracy moves in steps, so weights chosen on it are mostly noise.
blend: {metric: logloss}
tune: {model: lightgbm}
