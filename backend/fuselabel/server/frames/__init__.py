"""Adding and listing frames."""
