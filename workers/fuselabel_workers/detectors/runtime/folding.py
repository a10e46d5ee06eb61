"""Fold each batch normalisation into the convolution before it, in a model of any library."""

from collections import defaultdict
from typing import Any

from torch import nn
from torch.nn.utils import fuse_conv_bn_weights

from fuselabel_workers.detectors.runtime.checks import Tensors


def fold_batch_norms(module: nn.Module, example: Tensors) -> None:
    """Pairs are found by watching one run, which works where symbolic tracing does not."""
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
