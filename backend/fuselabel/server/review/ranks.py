"""`Frame.review_rank`: suspicion and id in one number, so that a cursor is one index seek."""

from fuselabel.server.frames.models import Frame

_IDS = 2**40
_STEPS_PER_UNIT = 1000
_LAST_STEP = 99_999
UNASSESSED = (_LAST_STEP + 1) * _IDS
"""Ranks from here on wait for the job that assesses them."""


def queue_for_review(frame: Frame, suspicion: float | None = None) -> None:
    """Give a locked frame its place, or take it out if it needs no review."""
    if frame.approved or not frame.is_checked:
        frame.review_rank = None
    elif suspicion is None:
        frame.review_rank = UNASSESSED + frame.id
    else:
        step = max(_LAST_STEP - round(suspicion * _STEPS_PER_UNIT), 0)
        frame.review_rank = step * _IDS + frame.id


def is_unassessed(frame: Frame) -> bool:
    return (frame.review_rank or 0) >= UNASSESSED


def suspicion_of(rank: int) -> float | None:
    return None if rank >= UNASSESSED else (_LAST_STEP - rank // _IDS) / _STEPS_PER_UNIT
