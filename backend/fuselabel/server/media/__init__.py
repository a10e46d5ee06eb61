"""Uploaded files, addressed by content hash."""
