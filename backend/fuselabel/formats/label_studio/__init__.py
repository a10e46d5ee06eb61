"""Label Studio JSON. Its boxes are percentages of the photo."""
