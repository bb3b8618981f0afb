"""Between a run and a leaderboard: bundles that predict offline, and Kaggle's client."""
