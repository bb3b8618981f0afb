"""One batched logistic fit on the logits, with priors from the category tree, and a threshold for each tag."""
