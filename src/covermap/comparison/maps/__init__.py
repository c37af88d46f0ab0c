"""Winners tallied in cells, for the maps."""
