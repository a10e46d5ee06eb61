"""Models run on a piece of a frame: second looks at candidates, and classifiers."""
