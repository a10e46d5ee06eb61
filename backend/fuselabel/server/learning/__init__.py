"""What corrections teach: counts at once, the fitted model in the background."""
