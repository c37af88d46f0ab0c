"""Helpers with no statistics in them: arrays, errors, folds, parallel work and stored state."""
