"""How we solve the news competition."""
