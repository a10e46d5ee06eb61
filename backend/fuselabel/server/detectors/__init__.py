"""A project's bank of detectors, and what they found."""
