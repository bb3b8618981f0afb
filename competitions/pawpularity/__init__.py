"""PetFinder.my Pawpularity: how appealing a photo of a pet is, from 1 to 100."""
