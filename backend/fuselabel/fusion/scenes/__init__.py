"""Fusion in a scene: follow each object through the nearest frames, checked or not."""
