"""Media and detections pushed in one call."""
