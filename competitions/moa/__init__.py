"""Mechanisms of Action (Kaggle): 206 drug mechanisms from gene expression and cell viability."""
