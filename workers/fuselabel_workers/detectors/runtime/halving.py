"""Prepare a model of any library for half precision on a GPU."""

import copy
from collections import defaultdict
from typing import Any

import torch
from torch import nn
from torch.nn.utils import fuse_conv_bn_weights

from fuselabel_workers.detectors.runtime.checks import Tensors


def halved(module: nn.Module, example: Tensors) -> nn.Module:
    """A copy whose heavy layers hold the weights that autocast would make at every call."""
    module = copy.deepcopy(module)
    fold_batch_norms(module, example)
    for layer in list(module.modules()):
        if isinstance(layer, nn.Conv2d):
            layer.half()
            layer.weight.data = layer.weight.to(memory_format=torch.channels_last)
        elif isinstance(layer, nn.Linear):
            layer.half()
        for name, child in layer.named_children():
            if type(child) is nn.GroupNorm and child.affine:
                setattr(layer, name, _HalfGroupNorm(child))
    return module


def fold_batch_norms(module: nn.Module, example: Tensors) -> None:
    """Fold each batch normalisation into the convolution before it.

    Pairs are found by watching one run, which works where symbolic tracing does not.
    """
    latest: list[Any] = [None, None]
    sources: dict[Any, set[nn.Conv2d | None]] = defaultdict(set)

    def after_conv(conv: nn.Module, _: Any, output: Any) -> None:
        latest[:] = conv, output

    def before_norm(norm: nn.Module, inputs: Tensors) -> None:
        sources[norm].add(latest[0] if inputs[0] is latest[1] else None)

    layers = list(module.modules())
    hooks = [each.register_forward_hook(after_conv) for each in layers if type(each) is nn.Conv2d]
    hooks += [each.register_forward_pre_hook(before_norm) for each in layers if _is_norm(each)]
    module(*example)
    for hook in hooks:
        hook.remove()

    folded = set()
    for norm, (conv, *others) in sources.items():
        if conv is not None and not others:
            conv.weight, conv.bias = fuse_conv_bn_weights(
                conv.weight,
                conv.bias,
                norm.running_mean,
                norm.running_var,
                getattr(norm, "eps", 1e-5),
                norm.weight,
                norm.bias,
            )
            folded.add(norm)
    for parent in layers:
        for name, child in parent.named_children():
            if child in folded:
                setattr(parent, name, nn.Identity())


def _is_norm(layer: nn.Module) -> bool:
    # Each detection library has a frozen variant of its own.
    return type(layer) is nn.BatchNorm2d or type(layer).__name__.endswith("FrozenBatchNorm2d")


class _HalfGroupNorm(nn.Module):
    """PyTorch's own converts to float32 and to channels-first, and back."""

    def __init__(self, norm: nn.GroupNorm) -> None:
        super().__init__()
        self.norm = norm

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        norm = self.norm
        pixels = x.permute(0, 2, 3, 1)
        groups = pixels.reshape(len(x), -1, norm.num_groups, norm.num_channels // norm.num_groups)
        variance, mean = torch.var_mean(groups, dim=(1, 3), keepdim=True, correction=0)
        gain = norm.weight.view(groups.shape[2:]) * (variance.float() + norm.eps).rsqrt()
        shift = norm.bias.view(groups.shape[2:]) - mean * gain
        normalised = torch.addcmul(shift.to(x.dtype), groups, gain.to(x.dtype))
        return normalised.view(pixels.shape).permute(0, 3, 1, 2)
