"""Logic that more than one part of the library needs."""
