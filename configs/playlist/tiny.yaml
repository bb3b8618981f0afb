competition: playlist
data: {demo_rows: 160, demo_challenge: 10}
folds: {count: 3, holdout: true}
models:
  ranked:
    use: ranked
    neighbours: 30
    candidates: 500
    queries: 60
    held_share: 0.5
    factors: {size: 8}
    word2vec: {size: 8, epochs: 1}
    ranker: {rounds: 20, leaves: 8, net_epochs: 0}
