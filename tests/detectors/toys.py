"""A detector that is exact, so that what the views do to boxes can be checked to the pixel."""

import numpy as np
from scipy import ndimage

from fuselabel_workers.detectors import Found


class Patches:
    """Finds patches of pure red, green or blue that span a fiftieth of the image or more."""

    classes = ("red", "green", "blue")

    def detect(self, images):
        return [self._find(image) for image in images]

    def _find(self, image):
        boxes, labels = [], []
        for channel in range(3):
            for rows, columns in ndimage.find_objects(ndimage.label(image[..., channel] > 127)[0]):
                if columns.stop - columns.start >= image.shape[1] / 50:
                    boxes.append([columns.start, rows.start, columns.stop, rows.stop])
                    labels.append(channel)
        return Found(boxes, labels, [0.9] * len(labels), np.eye(3)[labels] * 0.9)


class DislikesSquares(Patches):
    def _find(self, image):
        if image.shape[0] == image.shape[1]:
            raise RuntimeError("too square")
        return super()._find(image)


def painted(width, height, *patches):
    image = np.zeros((height, width, 3), np.uint8)
    for channel, (x1, y1, x2, y2) in patches:
        image[y1:y2, x1:x2, channel] = 255
    return image
