"""Find who is mispriced, and advise whether to switch models."""
