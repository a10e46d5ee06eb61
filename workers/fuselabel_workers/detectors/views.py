"""One model seen mirrored, at another scale or tile by tile; boxes come back in the original."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fuselabel.detector_specs import View
from fuselabel_workers.detectors import tiles
from fuselabel_workers.detectors.class_names import ClassNames
from fuselabel_workers.detectors.interface import Found, LoadError, Model, Pixels

GREY = 114


class ViewedModel:
    """The `Detector` that every adapter's model is used through."""

    def __init__(self, model: Model, view: View) -> None:
        if view.scale > 1 and not model.resizable:
            raise LoadError("this model has one input size, so it cannot scale up; use @tiles=2")
        self.model = model
        self._view = view
        self._names = ClassNames(model.names)
        self.classes = self._names.classes
        self.version = model.version
        self.uses_prompts = model.uses_prompts
        self.batch_size = max(1, model.batch_size // view.tiles**2)

    def detect(self, images: Sequence[Pixels]) -> list[Found]:
        seen = [image[:, ::-1] for image in images] if self._view.mirror else images
        results = self._tiled(seen) if self._view.tiles > 1 else self._scaled(seen)
        if self._view.mirror:
            results = [
                _mirrored(found, image.shape[1])
                for found, image in zip(results, images, strict=True)
            ]
        return [_inside(found, image) for found, image in zip(results, images, strict=True)]

    def _tiled(self, images: Sequence[Pixels]) -> list[Found]:
        layouts = [tiles.regions(image, self._view.tiles) for image in images]
        crops = [
            image[top:bottom, left:right]
            for image, regions in zip(images, layouts, strict=True)
            for left, top, right, bottom in regions
        ]
        step = self.model.batch_size
        results = (
            found
            for start in range(0, len(crops), step)
            for found in self._scaled(crops[start : start + step])
        )
        return [tiles.merge([next(results) for _ in regions], regions) for regions in layouts]

    def _scaled(self, images: Sequence[Pixels]) -> list[Found]:
        scale = self._view.scale
        if self.model.resizable or scale == 1:
            return self._predict(images, scale)
        results = self._predict([_shrunk_in_place(image, scale) for image in images], 1)
        return [
            replace(found, boxes=found.boxes * np.tile(_size(image) / _size(image, scale), 2))
            for found, image in zip(results, images, strict=True)
        ]

    def _predict(self, images: Sequence[Pixels], scale: float) -> list[Found]:
        results = self.model.predict(images, scale) if images else []
        if len(results) != len(images):
            raise ValueError(f"{len(results)} results came back for {len(images)} images")
        return [self._names.translate(found) for found in results]


def _size(image: Pixels, scale: float = 1) -> NDArray[np.int64]:
    return np.array([math.ceil(length * scale) for length in image.shape[1::-1]])


def _shrunk_in_place(image: Pixels, scale: float) -> Pixels:
    """For networks of one input size: a smaller picture in the corner of a canvas as large."""
    width, height = _size(image, scale).tolist()
    canvas = np.full(image.shape, GREY, np.uint8)
    small = Image.fromarray(image).resize((width, height), Image.Resampling.BILINEAR)
    canvas[:height, :width] = np.asarray(small)
    return canvas


def _mirrored(found: Found, width: int) -> Found:
    boxes = found.boxes.copy()
    boxes[:, [0, 2]] = width - boxes[:, [2, 0]]
    return replace(found, boxes=boxes)


def _inside(found: Found, image: Pixels) -> Found:
    """Clip to the image, drop what has no area left, and put the best first."""
    boxes = found.boxes.clip(0, np.tile(_size(image), 2))
    visible = np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(axis=1))
    return replace(found, boxes=boxes)[visible[np.argsort(-found.scores[visible], kind="stable")]]
