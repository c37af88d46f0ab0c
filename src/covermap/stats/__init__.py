"""Textbook statistics that several methods share."""
