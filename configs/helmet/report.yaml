competition: helmet
note: >-
  Scaled down: the detectors are small, train briefly, and see one frame in 20. The tracker's noises get 3 trials in
  each fold, on the supplied boxes. The report did not say how tracks got their names; here each takes a vote.
  Appearance is kit colours, not a learnt embedding.
data: {demo_frames: 81}
folds: {count: 2}

models:
  deep_sort: &sort
    use: helmets
    pooling: votes
    team_weight: 0
    least_score: 0.4
  deep_sort_tuned:
    <<: *sort
    nested: 3
    space: {paths.box_worth: null, paths.switch_cost: null, team_weight: null}
  one_stage: &detected
    <<: *sort
    views: [Endzone]
    frames_per_video: 6
    detect_every: 20
    model: &detector
      use: detector
      size: 1280
      crop: 160
      stride: 4
      deepest: 8
      width: 32
      depth: 1
      windows: 8
      epochs: 8
      learning_rate: 0.003
      augment: [flip]
  two_stage:
    <<: *detected
    model: {use: faster_rcnn, size: 1280, crop: 160, stride: 8, deepest: 8, width: 32, hidden: 64, windows: 8, epochs: 8, augment: [flip]}

tune: {inner_folds: 2, sampler: random}
blend: {models: [one_stage]}
decision: impacts_by_rule

claims:
  - what: One-stage detector and Deep SORT
    model: one_stage
    claimed: 0.713
    gap: >-
      The report called it a weighted F1; the official metric is a weighted accuracy. It was on the hidden test plays,
      with a full-sized YOLO on every frame.
  - what: Two-stage detector
    model: two_stage
    claimed: slower
    gap: The report chose one stage for speed, and gave no score. Compare the fit seconds.
  - {what: "Deep SORT, noises tuned", model: deep_sort_tuned, claimed: no figure, gap: Ours is on the supplied boxes.}
  - what: Collisions by overlap while closing, F1
    figure: impact F1, by rule
    claimed: no figure
    gap: The report did not score its rule. Ours is the 2020 competition's F1.
  - {what: Typical helmet area in pixels, figure: median helmet area, claimed: 150, gap: "Ours is the median of the labels at hand, and depends on their zoom."}
