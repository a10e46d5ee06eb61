"""What runs beside the server: detector adapters and job runners."""
