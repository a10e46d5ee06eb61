"""Health, metrics, logs and backups."""
