"""Find where each method's intervals hold, and for whom they fail."""
