"""Learning to Smell (AIcrowd): five sets of odor words for each molecule, from its SMILES."""
