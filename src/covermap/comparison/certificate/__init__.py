"""The realised winner: a conformal certificate about the next outcome."""
