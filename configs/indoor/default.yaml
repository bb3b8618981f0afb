competition: indoor
# Where few paths cross, every one counts: so many folds, and a last fit on all the paths.
folds: {count: 10}
refit: true

# In order of gain per second, since a budget takes them from the top.
models:
  neighbours: {use: least_squares, model: neighbours}
  grid: grid
  recurrent: {use: least_squares, model: recurrent}

decision: snap
