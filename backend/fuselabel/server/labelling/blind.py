"""Blind frames are labelled from nothing, which shows how much the proposals sway people."""

import hashlib

from fuselabel.server.frames.models import Frame
from fuselabel.server.projects.setup import Setup


def is_blind(setup: Setup, frame: Frame) -> bool:
    """Whether the lot falls on it. That follows from its id, so asking again changes nothing."""
    share = setup.project.blind_share
    if not share or frame.revision:
        return False
    lot = hashlib.blake2b(str(frame.id).encode(), digest_size=4).digest()
    return int.from_bytes(lot) < share * 2**32


def is_withheld(setup: Setup, frame: Frame, *, opened_blind: bool | None) -> bool:
    """Once a frame has a proposal, its `blind` decides: the share may have changed since."""
    return is_blind(setup, frame) if opened_blind is None else opened_blind and not frame.revision
