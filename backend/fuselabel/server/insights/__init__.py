"""What has been learned, for people to read."""
