"""Read, clean and split the book, and fit or take its base models."""
