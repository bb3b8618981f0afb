"""OSIC Pulmonary Fibrosis (Kaggle): lung capacity and its uncertainty, from a CT and the first visit."""
