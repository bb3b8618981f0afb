"""NFL Helmet Assignment (Kaggle, 2021): box every helmet in a video and name its player, from field tracking."""
