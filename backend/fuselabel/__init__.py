"""Fuselabel: fused detections, corrected by people."""

from typing import TYPE_CHECKING

from fuselabel import telemetry

if TYPE_CHECKING:
    from fuselabel.client import Client

__all__ = ["Client"]

telemetry.turn_off()


def __getattr__(name: str) -> "type[Client]":
    """The client is imported on first use, so that commands start at once."""
    if name != "Client":
        raise AttributeError(f"module 'fuselabel' has no attribute {name!r}")
    from fuselabel.client import Client

    return Client
