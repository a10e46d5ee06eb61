"""One module per model library. Each has `load(source) -> Model`."""
