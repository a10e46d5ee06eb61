"""A real, if simple, detector that starts at once: it boxes whatever is white."""

import time

import numpy as np

from fuselabel_workers.detectors import Found


class Squares:
    classes = ["square", "Circle"]

    def detect(self, images):
        # Slow enough for a test to interrupt a run.
        time.sleep(0.05)
        return [self._find(image) for image in images]

    def _find(self, image):
        ys, xs = np.nonzero(image.min(axis=2) == 255)
        return Found([[xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]], [0], [0.9])


class Broken(Squares):
    def detect(self, images):
        raise ValueError("expected 4 channels")
