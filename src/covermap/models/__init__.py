"""The models that a run fits where the user brings none, and the simulated book."""
