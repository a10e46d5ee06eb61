"""Frames in sequence, and the tracks that run through them."""
