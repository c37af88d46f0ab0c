"""Check a finished refresh against policies with their outcomes so far."""
