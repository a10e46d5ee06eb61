"""Runs a torch network on the device at hand."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch

from fuselabel_workers.detectors import settings
from fuselabel_workers.detectors.interface import LoadError, Pixels

Tensors = tuple[torch.Tensor, ...]
Network = Callable[..., Tensors]
"""Takes and gives tensors whose first axis is the batch."""

GPU_BATCH_SIZE = 16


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


def accelerate(module: torch.nn.Module, version: str) -> Network:
    return torch.inference_mode()(module.eval().to(device()))


def to_tensor(image: Pixels) -> torch.Tensor:
    """Channels first, on the device."""
    with warnings.catch_warnings(action="ignore"):  # Decoded frames are read-only, and stay so.
        return torch.from_numpy(np.ascontiguousarray(image)).to(device()).permute(2, 0, 1)


def run_by_shape(network: Network, inputs: Sequence[Tensors]) -> list[Tensors]:
    """Run batches of one, joined where shapes agree; give each one's outputs on the CPU."""
    groups = defaultdict(list)
    for index, tensors in enumerate(inputs):
        groups[tensors[0].shape].append(index)
    results: dict[int, Tensors] = {}
    for indices in groups.values():
        outputs = network(*map(torch.cat, zip(*(inputs[i] for i in indices), strict=True)))
        rows = zip(*(output.float().cpu() for output in outputs), strict=True)
        results.update(zip(indices, rows, strict=True))
    return [results[index] for index in range(len(inputs))]
