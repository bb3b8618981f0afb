"""VinBigData chest X-rays (Kaggle): box and name 14 kinds of finding."""
