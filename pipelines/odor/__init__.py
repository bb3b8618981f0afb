"""A Tanimoto kernel and a net that refines it, decoded into the five sentences with the best expected score."""
