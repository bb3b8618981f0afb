"""Any table competition, from its download alone."""
