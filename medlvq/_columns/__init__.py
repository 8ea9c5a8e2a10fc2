"""The values of a metric: where they come from, and which columns a search may choose."""
