"""Embed the photos of a stream of frames."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from fuselabel.formats.images import open_image
from fuselabel_workers.detectors.batches import Key, or_error, read_in_windows, run_in_batches
from fuselabel_workers.detectors.interface import Pixels
from fuselabel_workers.embedders.interface import Embedder, Vectors


@dataclass(frozen=True)
class _Photos:
    by_id: dict[str, Pixels | str]

    @property
    def nbytes(self) -> int:
        return sum(photo.nbytes for photo in self.by_id.values() if not isinstance(photo, str))


def embed_frames(
    embedder: Embedder, frames: Iterable[tuple[Key, Sequence[str]]], read: Callable[[str], bytes]
) -> Iterator[tuple[Key, dict[str, Vectors | str]]]:
    """Yield each frame, in the order given, with a vector or an error for each of its photos."""

    def read_photo(photo_id: str) -> Pixels:
        return fit_photo(read(photo_id), embedder.size)

    def read_frame(photo_ids: Sequence[str]) -> _Photos:
        return _Photos({i: or_error(partial(read_photo, i)) for i in photo_ids})

    sources = ((key, partial(read_frame, photo_ids)) for key, photo_ids in frames)
    # A batch that is not full costs as much as one that is.
    for window in read_in_windows(sources, embedder.batch_size, first=embedder.batch_size):
        by_frame = [(key, photos.by_id) for key, photos in window if not isinstance(photos, str)]
        photos = {i: photo for _, by_id in by_frame for i, photo in by_id.items()}
        readable = {i: photo for i, photo in photos.items() if not isinstance(photo, str)}
        attempts = run_in_batches(embedder, embedder.embed_images, list(readable.values()))
        results: dict[str, Vectors | str] = {i: p for i, p in photos.items() if isinstance(p, str)}
        for photo_id, (vector, error, _) in zip(readable, attempts, strict=True):
            results[photo_id] = str(error) if vector is None else vector
        yield from ((key, {i: results[i] for i in by_id}) for key, by_id in by_frame)


def fit_photo(content: bytes, size: tuple[int, int]) -> Pixels:
    """The whole photo, squeezed: the libraries' centre crop would hide most of a wide one."""
    image = open_image(content, at_least=max(size))
    return np.asarray(image.resize(size, Image.Resampling.BICUBIC, reducing_gap=2))
