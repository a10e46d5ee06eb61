"""What runs beside the server: detector adapters and job runners."""

from fuselabel import telemetry

telemetry.turn_off()
