"""Classifiers, which are detectors that give the whole crop as their one box."""

from collections.abc import Sequence

import numpy as np

from fuselabel_workers.crops.cutting import crop
from fuselabel_workers.detectors import Detector, Found, Pixels, load_detector
from fuselabel_workers.detectors.loading import for_images

PADDING = 0.05


def load_classifier(text: str) -> Detector:
    """`hf:` names an image classifier here; any other detector is simply run on the crop."""
    return for_images(load_detector(text, as_classifier=True))


def classify(classifier: Detector, image: Pixels, box: Sequence[float]) -> Found:
    """Return at most one row, the classifier's surest, placed on `box`."""
    [found] = classifier.detect([crop(image, box, PADDING)])
    best = found[np.argsort(-found.scores)[:1]]
    return Found(np.array([box])[: len(best)], best.labels, best.scores, best.distributions)
