"""Made-up scans, cameras and videos."""

import av
import numpy as np

LOOKING_AHEAD = [[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]]
INTRINSICS = [[500, 0, 320], [0, 500, 240], [0, 0, 1]]


def road(count=2000, seed=0):
    """x, y, z and intensity of a flat road 1.7 m below the sensor."""
    rng = np.random.default_rng(seed)
    columns = [*rng.uniform(-40, 40, (2, count)), rng.normal(-1.7, 0.02, count), rng.random(count)]
    return np.column_stack(columns).astype("<f4")


def camera(media, **changes):
    calibration = {"intrinsics": INTRINSICS, "camera_from_lidar": LOOKING_AHEAD}
    return {"name": "front", "media": media, **calibration, **changes}


def write_video(path, count=30, rate=30, codec="libx264", turn=0):
    """The left half of frame n has the grey level 8 n; the right half is white."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=rate)
        stream.width, stream.height = 64, 48
        if turn:
            stream.set_display_rotation(turn)
        for number in range(count):
            pixels = np.full((48, 64, 3), 255, np.uint8)
            pixels[:, :32] = 8 * number % 256
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())
    return path
