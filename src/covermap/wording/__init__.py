"""Findings as sentences, for the library, the closing lines and the pack alike."""
