"""The risk above which a box is flagged, so that flags stay just within their share."""

import numpy as np

from fuselabel.geometry import Floats

SHARES = np.linspace(0, 1, 201)
GROWTH = 1.25
"""By how much the evidence grows from one fit to the next."""
FEWEST_BOXES = 30
# In standard errors: the margin on each cut-off, and the reserve kept in the running total.
MARGIN = 1.25
RESERVE = 1.5
# As parts of the share.
LARGEST_CATCH_UP = 0.2
LARGEST_CUTBACK = 0.3


def risk_cut_offs(risks: Floats, optimism: float) -> Floats:
    """One for each of `SHARES`, from the risks of the boxes shown so far, oldest first.

    A plain quantile leaves the total over or under its share, by the luck of which frames came
    first. Past flags are not recorded, so their number is worked out by going through the boxes
    as the earlier fits met them; each cut-off then makes up for the balance so far.
    `optimism` is by how much more often later boxes pass a cut-off than the fitted ones.
    """
    if not len(risks):
        return np.ones(len(SHARES))
    spread, excess = np.sqrt(SHARES * (1 - SHARES)), np.zeros(len(SHARES))
    ends = [len(risks)]
    while ends[0] > FEWEST_BOXES:
        ends.insert(0, int(ends[0] / GROWTH))
    for seen, end in zip(ends, [*ends[1:], len(risks)], strict=True):
        owed = (excess + RESERVE * spread * np.sqrt(seen)) / (seen * (GROWTH - 1))
        aims = SHARES - MARGIN * spread / np.sqrt(seen + 1)
        aims -= owed.clip(-LARGEST_CATCH_UP * SHARES, LARGEST_CUTBACK * SHARES)
        passed = np.sort(risks[seen:end]).searchsorted(_exceeded_by(risks[:seen], aims), "right")
        excess += (1 - SHARES) * (end - seen) - passed
    return _exceeded_by(risks, aims - optimism * spread**2)


def cut_off_for(cut_offs: Floats, share: float) -> float:
    """The risk above which to flag, so that at most this share of all boxes is flagged."""
    return float(np.interp(share, SHARES, cut_offs))


def _exceeded_by(risks: Floats, shares: Floats) -> Floats:
    cut_offs = np.interp(1 - shares, np.linspace(0, 1, len(risks)), np.sort(risks))
    return np.where(shares > 0, cut_offs, 1.0)
