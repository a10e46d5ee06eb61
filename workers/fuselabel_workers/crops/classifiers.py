"""Classifiers, which are detectors that give the whole crop as their one box."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from fuselabel.detector_specs import parse_spec
from fuselabel_workers.crops.cutting import crop
from fuselabel_workers.detectors import Detector, Found, LoadError, Pixels, load_detector
from fuselabel_workers.detectors.interface import describe
from fuselabel_workers.detectors.views import ViewedModel

PADDING = 0.05


def load_classifier(text: str) -> Detector:
    """`hf:` names an image classifier here; any other detector is simply run on the crop."""
    return _load_transformers_classifier(text) if text.startswith("hf:") else load_detector(text)


def classify(classifier: Detector, image: Pixels, box: Sequence[float]) -> Found:
    """Return at most one row, the classifier's surest, placed on `box`."""
    [found] = classifier.detect([crop(image, box, PADDING)])
    best = found[np.argsort(-found.scores)[:1]]
    return Found(np.array([box])[: len(best)], best.labels, best.scores, best.distributions)


@lru_cache(maxsize=8)
def _load_transformers_classifier(text: str) -> Detector:
    try:
        from fuselabel_workers.crops.transformers_classifier import ImageClassifier

        spec = parse_spec(text)
        return ViewedModel(ImageClassifier(spec.source), spec.view)
    except ModuleNotFoundError as error:
        raise LoadError(f"{error.name} comes with the pip extra fuselabel[detectors]") from error
    except Exception as error:
        raise LoadError(describe(error)) from error
