"""Fuselabel: fused detections, corrected by people."""

from fuselabel import telemetry

telemetry.turn_off()
