"""What every detector takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from fuselabel.errors import FuselabelError

Pixels = NDArray[np.uint8]
"""An upright RGB image: height × width × 3."""

MIN_SCORE = 0.05


class LoadError(FuselabelError):
    """A detector cannot be loaded; the message says why, in one paragraph."""


@dataclass(frozen=True, eq=False)
class Found:
    """One detector's boxes in one image.

    `boxes` are x1, y1, x2, y2 in the upright image's pixels, and `labels` index the detector's
    classes. A row of `distributions` holds the model's score for every class; it need not sum to 1.
    """

    BOX_LENGTH: ClassVar[int] = 4
    BOX_TYPE: ClassVar[type[np.floating]] = np.float32

    boxes: NDArray[Any]
    labels: NDArray[np.int64]
    scores: NDArray[np.float32]
    distributions: NDArray[np.float32] | None = None

    def __post_init__(self) -> None:
        boxes = np.asarray(self.boxes, self.BOX_TYPE)
        columns: dict[str, NDArray[Any]] = {
            "boxes": boxes if boxes.size else boxes.reshape(0, self.BOX_LENGTH),
            "labels": np.asarray(self.labels, np.int64),
            "scores": np.asarray(self.scores, np.float32),
        }
        count = len(columns["boxes"])
        shapes = {"boxes": (count, self.BOX_LENGTH), "labels": (count,), "scores": (count,)}
        if self.distributions is not None:
            columns["distributions"] = np.asarray(self.distributions, np.float32)
            shapes["distributions"] = (count, columns["distributions"].shape[-1])
        for name, column in columns.items():
            if column.shape != shapes[name]:
                raise ValueError(f"{name} has shape {column.shape}, not {shapes[name]}")
            if not np.isfinite(column).all():
                raise ValueError(f"{name} holds NaN or infinity")
            object.__setattr__(self, name, column)

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: NDArray[Any]) -> Self:
        distributions = None if self.distributions is None else self.distributions[rows]
        return type(self)(self.boxes[rows], self.labels[rows], self.scores[rows], distributions)


class Detector(Protocol):
    """One may also have a `batch_size`: how many images `run_bank` gives it at once (else 1)."""

    classes: list[str]
    version: str
    uses_prompts: bool

    def detect(self, images: Sequence[Pixels]) -> list[Found]: ...


class Model(ABC):
    """Loaded weights, shared by all their views. Each adapter module has a `load(source)`."""

    names: Sequence[str | None]
    """By the model's own index, placeholders and repeats included."""
    version: str
    batch_size = 1
    uses_prompts = False
    resizable = False
    """Whether the network takes other input sizes. If not, `scale` is always 1."""

    @abstractmethod
    def predict(self, images: Sequence[Pixels], scale: float) -> list[Found]:
        """Find boxes, with labels and distributions indexed as `names` is."""

    def prompted(self, classes: Sequence[str]) -> "Model":
        """The same weights looking for these classes, if the model takes text prompts."""
        return self


def best_per_box(boxes: NDArray[np.float32], class_scores: NDArray[np.float32]) -> Found:
    """Give each box once, under its best class, unless that scores too low."""
    everything = Found(boxes, class_scores.argmax(axis=1), class_scores.max(axis=1), class_scores)
    return everything[everything.scores > MIN_SCORE]


def describe(error: BaseException) -> str:
    """An error as one readable line."""
    message = " ".join(str(error).split())[:600]
    if isinstance(error, FuselabelError):
        return message
    return f"{type(error).__name__}: {message}" if message else type(error).__name__
