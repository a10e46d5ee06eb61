"""How good boxes are, against checked ones. Arrays in, numbers out."""
