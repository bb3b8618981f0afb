"""Our solution to the chest X-ray competition."""
