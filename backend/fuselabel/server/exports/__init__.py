"""Checked labels, on their way out."""
