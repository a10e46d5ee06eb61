"""Rewrite an OpenVINO graph's large 3×3 convolutions to need a quarter of the multiplications.

This is F(4×4, 3×3) of Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks". OpenVINO
does not use it on x86, where float32 convolutions are bound by arithmetic. Each step is written as
a convolution or a sum, because those keep OpenVINO's channels-last layout and so need no copies.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
import openvino as ov
from numpy.typing import NDArray
from openvino import opset13 as ops
from openvino.utils import replace_node

TILE = 4
# Below these, moving the data costs more than the multiplications saved.
MIN_CHANNELS, MIN_PIXELS = 128, 600

PATCH_TRANSFORM = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ],
    np.float32,
)
KERNEL_TRANSFORM = (
    np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]], np.float32)
    / 24
)


def rewrite(model: ov.Model, usual_shapes: Sequence[Sequence[int]]) -> None:
    """Replace, in place, each convolution that gains by it on inputs of about these shapes."""
    sized = model.clone()
    sized.reshape({index: list(shape) for index, shape in enumerate(usual_shapes)})
    worthwhile = {node.get_friendly_name() for node in sized.get_ops() if _is_worthwhile(node)}
    for node in model.get_ops():
        if node.get_friendly_name() in worthwhile:
            weights = node.input_value(1).get_node().get_data()
            replace_node(node, _convolve(node.input_value(0), weights))
    model.validate_nodes_and_infer_types()


def _is_worthwhile(node: Any) -> bool:
    if node.get_type_name() != "Convolution" or node.get_output_partial_shape(0).is_dynamic:
        return False
    weights, options = node.input_value(1).get_node(), node.get_attributes()
    return bool(
        weights.get_type_name() == "Constant"
        and list(weights.shape)[2:] == [3, 3]
        and all(
            options[key] == [1, 1] for key in ("strides", "dilations", "pads_begin", "pads_end")
        )
        and min(list(weights.shape)[:2]) >= MIN_CHANNELS
        and np.prod(list(node.shape)) // node.shape[1] >= MIN_PIXELS
    )


def _convolve(images: Any, weights: NDArray[np.float32]) -> Any:
    channels = weights.shape[1]
    kernels = np.einsum(
        "ih,jw,kchw->ijkc", KERNEL_TRANSFORM, KERNEL_TRANSFORM, weights, optimize=True
    )
    rows = []
    for down, kernel_row in zip(PATCH_TRANSFORM, kernels, strict=True):
        strips = _transform_patches(images, down[:, None], channels)
        products = [
            _pointwise(_transform_patches(strips, across[None], channels), kernel)
            for across, kernel in zip(PATCH_TRANSFORM, kernel_row, strict=True)
        ]
        rows.append(_transform_tiles(products))
    columns = [_transform_tiles(column) for column in zip(*rows, strict=True)]
    places = [column[row] for row in range(TILE) for column in columns]
    whole_tiles = ops.depth_to_space(ops.concat(places, 1), "blocks_first", TILE)
    size = ops.gather(ops.shape_of(images), [2, 3], 0)
    return ops.slice(whole_tiles, [0, 0], size, [1, 1], [2, 3])


def _transform_patches(images: Any, taps: NDArray[np.float32], channels: int) -> Any:
    """Filter each channel along the axis that `taps` lies on, once per tile."""
    along = (np.array(taps.shape) > 1).astype(int)
    return ops.group_convolution(
        images,
        ops.constant(np.tile(taps, (channels, 1, 1, 1, 1))),
        strides=(TILE**along).tolist(),
        pads_begin=along.tolist(),
        pads_end=(TILE * along).tolist(),
        dilations=[1, 1],
    )


def _pointwise(images: Any, kernel: NDArray[np.float32]) -> Any:
    weights = ops.constant(np.ascontiguousarray(kernel[:, :, None, None]))
    return ops.convolution(images, weights, [1, 1], [0, 0], [0, 0], [1, 1])


def _transform_tiles(parts: Sequence[Any]) -> list[Any]:
    """From six products along an axis to its four outputs."""
    first, a, b, c, d, last = parts
    near_sum, near_gap = ops.add(a, b), ops.subtract(a, b)
    far_sum, far_gap = ops.add(c, d), ops.subtract(c, d)
    return [
        reduce(ops.add, [first, near_sum, far_sum]),
        ops.add(ops.multiply(far_gap, np.float32(2)), near_gap),
        ops.add(ops.multiply(far_sum, np.float32(4)), near_sum),
        reduce(ops.add, [ops.multiply(far_gap, np.float32(8)), near_gap, last]),
    ]
