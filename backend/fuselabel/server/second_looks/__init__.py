"""Post-validation: a second look at candidates that are one vote short."""
