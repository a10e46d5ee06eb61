"""Labels and result files, on their way in."""
