competition: table
models:
  lightgbm: lightgbm
