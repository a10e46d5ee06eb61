"""A scan seen from above, with x to the right and y up."""

import io

import numpy as np
from PIL import Image

from fuselabel.formats.scan_packing import Points

WIDTH, HEIGHT = 400, 300
# Dark for the ground, then brighter and warmer up to the height of a lorry.
SHADES = {0.0: (58, 66, 92), 0.3: (70, 130, 200), 1.5: (130, 220, 220), 4.0: (250, 245, 200)}
BACKGROUND = (15, 17, 26)


def draw_from_above(points: Points) -> tuple[bytes, list[float]]:
    """Return a JPEG, and the x1, y1, x2, y2 in metres that it covers."""
    sample = points.xyz[:: max(len(points.xyz) // 10_000, 1), :2]
    low, high = np.quantile(sample, (0.01, 0.99), axis=0)
    size = np.array([WIDTH, HEIGHT])
    metres_per_pixel = max(float(((high - low) / size).max()) * 1.1, 1e-6)
    corner = (low + high - size * metres_per_pixel) / 2
    column, row = ((points.xyz[:, axis] - corner[axis]) / metres_per_pixel for axis in (0, 1))
    inside = (column >= 0) & (column < WIDTH) & (row >= 0) & (row < HEIGHT)
    tallest = np.full(WIDTH * HEIGHT, -1.0)
    pixel = (HEIGHT - 1 - row[inside].astype(int)) * WIDTH + column[inside].astype(int)
    np.maximum.at(tallest, pixel, points.heights[inside].clip(0))
    colours = np.full((WIDTH * HEIGHT, 3), BACKGROUND, np.uint8)
    for channel, shades in enumerate(zip(*SHADES.values(), strict=True)):
        colours[tallest >= 0, channel] = np.interp(tallest[tallest >= 0], list(SHADES), shades)
    buffer = io.BytesIO()
    Image.fromarray(colours.reshape(HEIGHT, WIDTH, 3)).save(buffer, "JPEG", quality=80)
    return buffer.getvalue(), [*corner.tolist(), *(corner + size * metres_per_pixel).tolist()]
