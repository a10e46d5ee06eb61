"""Runs a torch network as fast as the device at hand allows."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import starmap
from typing import TypeVar

import numpy as np
import torch

from fuselabel_workers.detectors import settings
from fuselabel_workers.detectors.interface import LoadError, Pixels
from fuselabel_workers.detectors.runtime.checks import Network, Tensors
from fuselabel_workers.detectors.runtime.cuda import CHUNK, CudaNetwork, one_ahead

__all__ = ["Network", "Tensors", "accelerate", "batch_size", "by_shape", "device", "to_tensor"]

Result = TypeVar("Result")

GPU_BATCH_SIZE = 64


@cache
def device() -> torch.device:
    torch.set_num_threads(settings.thread_count())
    name = settings.device_name() or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise LoadError(f"FUSELABEL_DEVICE={name} cannot be used: {error}") from error


def batch_size() -> int:
    return 1 if device().type == "cpu" else GPU_BATCH_SIZE


def accelerate(module: torch.nn.Module, key: str, *, resizable: bool) -> Network:
    """Wrap a module whose outputs' shapes follow from its inputs' shapes alone.

    `key` identifies its weights in the cache. If `resizable`, its one input is a batch of images
    of any height and width; otherwise the inputs' shapes never change, but for the batch.
    """
    module = module.eval().requires_grad_(False).to(device())
    if device().type == "cpu":
        from fuselabel_workers.detectors.runtime.cpu import CpuNetwork

        return CpuNetwork(module, key, resizable)
    if device().type == "cuda":
        return CudaNetwork(module)
    return module


def to_tensor(image: Pixels) -> torch.Tensor:
    """Channels first, on the device."""
    mirrored = image.strides[1] < 0  # NumPy copies such a view far slower than torch flips.
    with warnings.catch_warnings(action="ignore"):  # Decoded frames are read-only, and stay so.
        tensor = torch.from_numpy(np.ascontiguousarray(image[:, ::-1] if mirrored else image))
    tensor = tensor.to(device(), non_blocking=True)
    return (tensor.flip(1) if mirrored else tensor).permute(2, 0, 1)


def by_shape(
    start: Network, finish: Callable[..., Sequence[Result]], inputs: Iterable[Tensors]
) -> list[Result]:
    """Join batches of one where their shapes agree, and give `finish(*start(*batch))` row by row.

    On a GPU, `start` works on one batch while the last is finished and the next is prepared.
    """
    order: list[int] = []

    def batches() -> Iterator[Tensors]:
        for group in _alike(inputs):
            order.extend(group)
            yield tuple(map(torch.cat, zip(*group.values(), strict=True)))

    on_gpu = device().type == "cuda"
    outputs = one_ahead(start, batches(), device()) if on_gpu else starmap(start, batches())
    results = [result for output in outputs for result in finish(*output)]
    return [results[position] for position in np.argsort(order)]


def _alike(inputs: Iterable[Tensors]) -> Iterator[dict[int, Tensors]]:
    """Groups of one shape, by position, each as soon as it is full."""
    waiting: dict[torch.Size, dict[int, Tensors]] = defaultdict(dict)
    for index, tensors in enumerate(inputs):
        shape = tensors[0].shape
        waiting[shape][index] = tensors
        if len(waiting[shape]) == CHUNK:
            yield waiting.pop(shape)
    yield from waiting.values()
