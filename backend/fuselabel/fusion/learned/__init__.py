"""Learned fusion. Every step works on a pool of frames, so fitting and proposing share it."""
