"""The expected winner: named segments in which one model has the lowest expected loss."""
