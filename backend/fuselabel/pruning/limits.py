"""What "next to nothing" and "enough evidence" mean. Every test of a detector uses these two."""

from scipy.special import betaincinv

TOLERANCE = 0.03
CONFIDENCE = 0.975
"""That a true value is below an upper bound, which is thus the end of a 95% interval."""


def is_negligible(hits: int, trials: int) -> bool:
    """Whether a rate is shown to be within the tolerance, by Clopper and Pearson's bound."""
    return hits < trials and bool(betaincinv(hits + 1, trials - hits, CONFIDENCE) <= TOLERANCE)
