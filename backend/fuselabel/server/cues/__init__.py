"""What the points and the cameras say about each detected cuboid."""
