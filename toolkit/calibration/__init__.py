"""Whether chances mean what they say, and the maps that make them do so."""
