"""Regression learners on binned features."""
