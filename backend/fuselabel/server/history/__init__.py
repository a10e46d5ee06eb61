"""A frame's revisions, to compare and restore."""
