"""3×3 convolutions as matrix products over 4×4 tiles, with a third of the multiplications.

This is F(4×4, 3×3) of Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks". Neither
PyTorch nor OpenVINO uses it on x86, where float32 convolutions are bound by arithmetic.
"""

import torch
from torch import nn

TILE, PATCH = 4, 6
# With fewer channels, moving the data costs more than the multiplications saved.
MIN_CHANNELS = 128

_PATCH_TRANSFORM = [
    [4, 0, -5, 0, 1, 0],
    [0, -4, -4, 1, 1, 0],
    [0, 4, -4, -1, 1, 0],
    [0, -2, -1, 2, 1, 0],
    [0, 2, -1, -2, 1, 0],
    [0, 4, 0, -5, 0, 1],
]
_KERNEL_TRANSFORM = [
    [1 / 4, 0, 0],
    [-1 / 6, -1 / 6, -1 / 6],
    [-1 / 6, 1 / 6, -1 / 6],
    [1 / 24, 1 / 12, 1 / 6],
    [1 / 24, -1 / 12, 1 / 6],
    [0, 0, 1],
]
_TILE_TRANSFORM = [
    [1, 1, 1, 1, 1, 0],
    [0, 1, -1, 2, -2, 0],
    [0, 1, 1, 4, 4, 0],
    [0, 1, -1, 8, -8, 1],
]


def _in_both_axes(transform: list[list[float]] | list[list[int]]) -> torch.Tensor:
    matrix = torch.tensor(transform, dtype=torch.float32)
    return torch.kron(matrix, matrix)


class WinogradConv(nn.Module):
    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        kernels = conv.weight.detach().permute(2, 3, 1, 0).flatten(0, 1)
        self.kernels = nn.Buffer(torch.tensordot(_in_both_axes(_KERNEL_TRANSFORM), kernels, 1))
        self.from_patches = nn.Buffer(_in_both_axes(_PATCH_TRANSFORM))
        self.to_tiles = nn.Buffer(_in_both_axes(_TILE_TRANSFORM))
        self.bias = conv.bias

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        _, ins, outs = self.kernels.shape
        count, _, height, width = x.shape
        down, across = (height + TILE - 1) // TILE, (width + TILE - 1) // TILE
        pixels = nn.functional.pad(x.permute(0, 2, 3, 1), (0, 0, 1, 4, 1, 4))
        index = torch.arange(count * (height + 5) * (width + 5)).view(count, height + 5, width + 5)
        corners = index[:, :height:TILE, :width:TILE].reshape(1, -1)
        offsets = index[0, :PATCH, :PATCH].reshape(-1, 1)
        patches = pixels.reshape(-1, ins).index_select(0, (corners + offsets).reshape(-1))
        patches = self.from_patches @ patches.view(PATCH**2, -1)
        products = patches.view(PATCH**2, -1, ins) @ self.kernels
        tiles = self.to_tiles @ products.view(PATCH**2, -1)
        index = torch.arange(TILE**2 * count * down * across).view(TILE, TILE, count, down, across)
        index = index.permute(2, 3, 0, 4, 1).reshape(count, down * TILE, across * TILE)
        y = tiles.view(-1, outs).index_select(0, index[:, :height, :width].reshape(-1))
        y = y.view(count, height, width, outs)
        return (y if self.bias is None else y + self.bias).permute(0, 3, 1, 2)


def with_winograd(module: nn.Module) -> nn.Module:
    """Replace, in place, each convolution that gains by it."""
    for parent in list(module.modules()):
        for name, conv in parent.named_children():
            if (
                type(conv) is nn.Conv2d
                and (conv.kernel_size, conv.padding, conv.padding_mode) == ((3, 3), (1, 1), "zeros")
                and (conv.stride, conv.dilation, conv.groups) == ((1, 1), (1, 1), 1)
                and min(conv.in_channels, conv.out_channels) >= MIN_CHANNELS
            ):
                setattr(parent, name, WinogradConv(conv))
    return module
