"""A suggested class for a newly drawn box."""
