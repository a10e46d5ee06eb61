"""Point clouds as arrays: the ground, clusters, and cuboids fitted to them. No I/O."""
