"""Accepting, fixing and rejecting submitted frames."""
