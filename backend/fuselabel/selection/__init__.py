"""Choosing what to label, from embeddings and from what fusion knows. No I/O."""
