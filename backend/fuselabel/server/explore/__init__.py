"""The pool as a map, to browse and search."""
