"""Check a finished refresh against the outcomes that have come in since."""
