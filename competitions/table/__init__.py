"""Any competition whose rows are a table: its layout is inferred from the download."""
