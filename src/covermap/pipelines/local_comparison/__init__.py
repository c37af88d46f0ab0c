"""Find where each model beats the others."""
