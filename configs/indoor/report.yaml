competition: indoor
note: >-
  Folds hold whole paths. Scaled down on a large download: at most 1,500 training paths are used.
sample: 1500
folds: {count: 4}

models:
  # As in the report, these two keep stale readings.
  knn_floor_mlp: {use: per_floor, floors: knn, oldest: .inf, model: &mlp {use: mlp, hidden_layer_sizes: [100], max_iter: 100}}
  kmeans_floor_mlp: {use: per_floor, floors: kmeans, oldest: .inf, model: *mlp}
  # Its wish list: a sequence model, and steps from the accelerometer and gyroscope.
  recurrent: recurrent
  mlp_and_steps: {use: least_squares, model: {use: per_floor, oldest: .inf, model: *mlp}}

claims:
  - {what: "Floor by k-means, accuracy", model: kmeans_floor_mlp, metric: floor_accuracy, claimed: failed, gap: Nothing makes the clusters follow floors.}
  - {what: "Floor by k-nearest neighbours, accuracy on single scans", model: knn_floor_mlp, detail: floor accuracy by scan, claimed: 1.0, gap: A scan's nearest neighbours come from its own path.}
  - {what: The same on whole held-out paths, model: knn_floor_mlp, metric: floor_accuracy, claimed: not given, gap: This is what the test asks for.}
  - {what: "Position by a perceptron net for each floor, metres", model: knn_floor_mlp, metric: distance, claimed: 9.9, gap: "The report names no unit, also calls it MSE, and does not say that whole paths were held out. Ours is the mean distance at waypoints, wrong floors included."}
  - {what: "The same with steps, metres", model: mlp_and_steps, metric: distance, claimed: not tried, gap: On its wish list.}
  - {what: "A recurrent net, metres", model: recurrent, metric: distance, claimed: not tried, gap: On its wish list.}
  - {what: The official metric, claimed: not reached, gap: The report never mapped its predictions to the submission's timestamps.}
