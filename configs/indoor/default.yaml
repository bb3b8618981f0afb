competition: indoor
folds: {count: 5}
refit: true  # a radio map gains much from the last fifth of the paths

# In order of gain per second, since a budget takes them from the top.
models:
  neighbours: {use: least_squares, model: neighbours}
  grid: grid
  grid_stale: {use: grid, oldest: 12}
  recurrent: {use: least_squares, model: recurrent}

decision: snap
