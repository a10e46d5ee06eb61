"""A faster form of a network is used only if it gives the original's outputs."""

from collections.abc import Callable

import torch

from fuselabel_workers.detectors import settings

Tensors = tuple[torch.Tensor, ...]
Network = Callable[..., Tensors]
"""Takes and gives tensors whose first axis is the batch."""

# More than rounding needs: a near tie between two queries changes both their answers.
FULL_PRECISION_ERROR = 5e-3
HALF_PRECISION_ERROR = 5e-2


def allows_half_precision(module: torch.nn.Module) -> bool:
    # Deformable attention samples at computed coordinates, which 16 bits hold too coarsely.
    deformable = any("Deform" in type(part).__name__ for part in module.modules())
    return not deformable and not settings.full_precision()


def require_agreement(outputs: Tensors, reference: Tensors, tolerance: float) -> None:
    for output, expected in zip(outputs, reference, strict=True):
        if output.shape != expected.shape:
            raise ValueError(f"an output has shape {output.shape}, not {expected.shape}")
        # Sorted, since models that pick their best queries list near ties in either order.
        ours, theirs = (
            tensor.float().nan_to_num(neginf=0, nan=torch.nan).flatten().sort().values
            for tensor in (output, expected)
        )
        error = float((ours - theirs).norm() / theirs.norm().clamp(min=1e-6))
        if not error <= tolerance:
            raise ValueError(f"an output is off by {error:.2g} of its size")
