"""AI4D Malawi News Classification (Zindi): one of 20 topics for each Chichewa article."""
