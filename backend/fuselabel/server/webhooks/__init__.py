"""Signed messages to addresses that the operator allows."""
