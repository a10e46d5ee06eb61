"""One vector for each photo."""
