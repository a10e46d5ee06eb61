from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fuselabel_workers.detectors.interface import LoadError, Pixels

Vectors = NDArray[np.float32]


class Embedder(ABC):
    """Each adapter module has `fetch(source)` and `load(source)`. Vectors may have any length."""

    version: str
    dimensions: int
    size: tuple[int, int]
    """The width and height of the images that it takes."""
    batch_size: int
    no_text_reason: str | None = None

    @abstractmethod
    def embed_images(self, images: Sequence[Pixels]) -> Vectors: ...

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        raise LoadError(self.no_text_reason)
