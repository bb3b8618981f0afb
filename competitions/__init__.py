"""What each organiser fixed: files, metric, honest split and submission format. Each also generates demo data."""
