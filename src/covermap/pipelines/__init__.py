"""Thin, pure nodes over the library."""
