"""Scripts that run in a model's own environment: Python 3.8 or newer, without Fuselabel."""
