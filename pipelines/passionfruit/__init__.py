"""Our solution to the passion fruit competition."""
