"""One module per label or media format."""
