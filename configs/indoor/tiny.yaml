competition: indoor
data: {demo_rows: 24, demo_sites: 1}
folds: {count: 3}
models:
  neighbours: {use: least_squares, model: neighbours}
  grid: grid
decision: snap
