"""Fixed bins for scores on any scale, so that a score's outcomes can be counted at once."""

import numpy as np
from scipy.special import expit

from fuselabel.geometry import Floats, Ints

LARGEST_LOGIT = 6.0
# Above this, scores are taken for percentages or points, not for logits.
LOGIT_RANGE = 30.0

_probabilities = expit(np.linspace(-7, 7, 71))
BIN_CENTRES: Floats = np.unique(
    np.concatenate(
        [
            -np.geomspace(1 / 16, 4096, 129),
            _probabilities,
            100 * _probabilities[_probabilities > 0.01],
            np.geomspace(1.05, 65536, 129),
        ]
    )
)
_EDGES = (BIN_CENTRES[1:] + BIN_CENTRES[:-1]) / 2


def score_bins(scores: Floats) -> Ints:
    return _EDGES.searchsorted(scores)


def logit(probabilities: Floats, floor: float = 1e-3) -> Floats:
    bounded = np.minimum(np.maximum(probabilities, floor), 1 - floor)
    return np.asarray(np.log(bounded / (1 - bounded)))


def face_value(scores: Floats, lowest: float, highest: float) -> Floats:
    """Scores as logits, guessing their scale from the range that the detector has shown.

    This is only where calibration starts: corrections overrule it.
    """
    if lowest >= 0 and (highest <= 1 or highest > LOGIT_RANGE):
        full_marks = 10 ** max(np.ceil(np.log10(highest / 1.1)), 0)
        logits = logit(scores / full_marks)
    else:
        reach = max(-lowest, highest)
        logits = scores if reach <= LOGIT_RANGE else scores * (LARGEST_LOGIT / reach)
    return np.minimum(np.maximum(logits, -LARGEST_LOGIT), LARGEST_LOGIT)
