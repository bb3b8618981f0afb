competition: odor
data: {demo_rows: 240}
folds: {count: 2}
models:
  kernel: {use: tanimoto_kernel, similarity: {morgan: 1, paths: 1}}
  neighbours: {use: tanimoto_neighbours, neighbours: 10}
blend: {metric: logloss}
decision: {use: expected_jaccard, draws: 64, candidates: 24}
