"""Growth in outcomes that the predictions do not hold."""
