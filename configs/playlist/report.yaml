competition: playlist
note: >-
  Scaled down: at most 50,000 playlists are used, and the ranker learns from 2,000 queries. The report did not define its
  hit rate; ours is the share of a playlist's other tracks among the 500.
sample: 50000
pipeline: {hit_rates: [content, hybrid]}
folds: {count: 6, holdout: true}

models:
  popular: {use: constant}
  word2vec: {use: word2vec, size: 256}
  content: {use: content}
  hybrid: {use: hybrid}
  ranked: {use: ranked, queries: 2000}
blend: {models: [hybrid]}

claims:
  - what: Word2Vec, CBOW in 256 dimensions, NDCG
    model: word2vec
    claimed: no figure
    gap: The report gave maps, and no score. A playlist without seeds gets popular tracks.
  - what: Audio neighbours, hit rate from a quarter
    figure: hit rate of content from a quarter
    claimed: 0.2
    gap: It needs audio_features.csv. The report's features came from an outside API, and its pool of tracks is unknown.
  - {what: "Audio neighbours, hit rate from half", figure: hit rate of content from half, claimed: 0.4 to 0.5, gap: As above.}
  - what: Hybrid, NDCG
    model: hybrid
    claimed: 17th of 30
    gap: A place needs the leaderboard. Without audio features, the content is the words in tracks' and artists' names.
  - what: Retrieval and a learned ranker, NDCG
    model: ranked
    claimed: recommended
    gap: The report did not build it. The 2018 winner did, and had 0.3946 with all the million playlists.
