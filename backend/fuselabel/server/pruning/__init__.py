"""Prompts to drop detectors that add next to nothing."""
