competition: helmet
data: {demo_frames: 24}
folds: {count: 2}
models:
  supplied: {use: helmets}
decision: impacts
