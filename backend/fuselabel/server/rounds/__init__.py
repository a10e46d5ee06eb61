"""Rounds of selection, which reorder the queue."""
