"""Simulate labelling a replay set with the server's own fusion, and count the corrections."""
