"""Indoor Location & Navigation (Kaggle): a phone's floor and position, from its sensor trace."""
