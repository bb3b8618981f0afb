"""Kernel ridge and a naive Bayes SVM on n-grams that favour the headline, with topics and word vectors."""
