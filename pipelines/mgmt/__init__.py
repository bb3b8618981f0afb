"""Brain-centred slices into classical models and nets, with a test of whether any beats a coin."""
