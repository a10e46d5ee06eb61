"""Everything that a server holds, as one file that fits either database."""
