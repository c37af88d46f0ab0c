"""Choose the method whose coverage is most even."""
