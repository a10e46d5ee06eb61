"""What YOLO models share, whichever runtime holds them: letterboxing and the output's layouts."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torchvision.ops import box_convert
from torchvision.transforms.v2.functional import resize

from fuselabel_workers.detectors import runtime
from fuselabel_workers.detectors.adapters.dense import shortlist
from fuselabel_workers.detectors.interface import MIN_SCORE, Found, Model, Pixels

NMS_IOU = 0.7
MAX_BOXES = 300
GREY = 114


class _Letterbox(NamedTuple):
    """The size that an image is brought to, and the margins put around it."""

    height: int
    width: int
    left: int
    right: int
    top: int
    bottom: int

    def apply(self, image: Pixels) -> torch.Tensor:
        # Without antialiasing, as OpenCV resized the training images.
        resized = resize(runtime.to_tensor(image)[None], [self.height, self.width], antialias=False)
        return torch.nn.functional.pad(resized, self[2:], value=GREY)

    def undo(self, found: Found, image: Pixels) -> Found:
        gain = [image.shape[1] / self.width, image.shape[0] / self.height] * 2
        return replace(found, boxes=(found.boxes - [self.left, self.top] * 2) * gain)


class YoloModel(Model):
    input_size: tuple[int, int]
    """Height and width. A resizable model's input shrinks to fit the image, in steps of stride."""
    stride = 32
    stretches = False
    network: runtime.Network
    """Takes a batch of RGB images scaled from 0 to 1."""

    @abstractmethod
    def decode(self, output: torch.Tensor) -> list[Found]:
        """From the network's output to boxes in the input's pixels."""

    def predict(self, images: Sequence[Pixels], scale: float) -> list[Found]:
        fits = [self._fit(image, scale) for image in images]
        inputs = ((fit.apply(image),) for fit, image in zip(fits, images, strict=True))
        results = runtime.by_shape(self._start, self.decode, inputs)
        return list(map(_Letterbox.undo, fits, results, images))

    def _start(self, batch: torch.Tensor) -> runtime.Tensors:
        return self.network(batch.float().div_(255))

    def _fit(self, image: Pixels, scale: float) -> _Letterbox:
        height, width = image.shape[:2]
        rows, columns = self.input_size
        if self.resizable:
            rows, columns = self._whole_strides(rows * scale), self._whole_strides(columns * scale)
        ratio = min(rows / height, columns / width)
        tall, wide = max(round(height * ratio), 1), max(round(width * ratio), 1)
        if self.stretches:
            tall, wide = rows, columns
        elif self.resizable:
            rows, columns = self._whole_strides(tall), self._whole_strides(wide)
        top, left = (rows - tall) // 2, (columns - wide) // 2
        return _Letterbox(tall, wide, left, columns - wide - left, top, rows - tall - top)

    def _whole_strides(self, length: float) -> int:
        return math.ceil(length / self.stride) * self.stride


def from_anchors(centres_and_sizes: torch.Tensor, scores: torch.Tensor) -> list[Found]:
    boxes = box_convert(centres_and_sizes, "cxcywh", "xyxy")
    return shortlist(boxes, scores, iou=NMS_IOU, limit=MAX_BOXES, best_class_only=True)


def from_final_rows(rows: torch.Tensor) -> list[Found]:
    """For models that need no suppression, or hold their own: x1, y1, x2, y2, score, class."""
    tables = [table[table[:, 4] > MIN_SCORE] for table in rows.cpu().numpy()]
    return [Found(table[:, :4], table[:, 5], table[:, 4]) for table in tables]
