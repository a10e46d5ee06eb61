"""The server: one folder per feature. Services take a session and never commit it."""
