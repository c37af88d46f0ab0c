"""Apply a finished refresh to new policies."""
