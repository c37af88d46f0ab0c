"""Rating factors: their bins, bands for tables, rules, and the search for rules."""
