"""What embedders on torch share: an image tower, run through the detectors' fast runtimes."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from PIL import Image

from fuselabel_workers.detectors import runtime
from fuselabel_workers.detectors.interface import LoadError, Pixels
from fuselabel_workers.embedders.interface import Embedder, Vectors

# The runtimes take a row at a time on a CPU, and one small image does not keep a core busy while
# the weights stream past. So a row holds several.
IMAGES_PER_ROW = 8


class TowerEmbedder(Embedder):
    def __init__(
        self, tower: torch.nn.Module, prepare: Callable[[Image.Image], torch.Tensor], version: str
    ) -> None:
        """`prepare` is the library's preprocessing, which shows the input's size and range."""
        black, white = (prepare(Image.new("RGB", (64, 64), ink)) for ink in ("black", "white"))
        if black.ndim != 3 or len(black) != 3:
            raise LoadError("this model does not take RGB images of one size")
        height, width = black.shape[1:]
        darkest, brightest = (each[:, height // 2, width // 2].float() for each in (black, white))
        self._module = _Rows(tower, darkest, (brightest - darkest) / 255)
        self._network = runtime.accelerate(
            self._module, f"{version} {type(tower).__name__} {darkest} {brightest}", resizable=False
        )
        self.version, self.size = version, (width, height)
        self.batch_size = runtime.batch_size() * IMAGES_PER_ROW
        with torch.no_grad():
            [vector] = self._module(torch.zeros(1, 1, height, width, 3, device=runtime.device()))
        self.dimensions = vector.shape[-1]

    def embed_images(self, images: Sequence[Pixels]) -> Vectors:
        padded = np.stack([*images, *[images[-1]] * (-len(images) % IMAGES_PER_ROW)])
        rows = torch.from_numpy(padded).to(runtime.device()).unflatten(0, (-1, IMAGES_PER_ROW))
        [vectors] = self._network(rows.float())
        return vectors.flatten(0, 1)[: len(images)].cpu().numpy().copy()


class _Rows(torch.nn.Module):
    offset: torch.Tensor
    gain: torch.Tensor

    def __init__(self, tower: torch.nn.Module, offset: torch.Tensor, gain: torch.Tensor) -> None:
        super().__init__()
        self.tower = tower
        self.register_buffer("offset", offset)
        self.register_buffer("gain", gain)

    def forward(self, rows: torch.Tensor) -> runtime.Tensors:
        images = (rows.flatten(0, 1) * self.gain + self.offset).permute(0, 3, 1, 2)
        return (self.tower(images).reshape(rows.shape[0], rows.shape[1], -1),)
