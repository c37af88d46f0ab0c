"""Fit and calibrate every interval method, and apply it to the test rows."""
