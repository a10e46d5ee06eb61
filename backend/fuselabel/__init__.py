"""Fuselabel: fused detections, corrected by people."""
