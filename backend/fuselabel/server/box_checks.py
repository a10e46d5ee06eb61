from collections.abc import Sequence

from fuselabel.errors import InputError

LAYOUTS = {4: "[x1, y1, x2, y2]", 7: "[x, y, z, length, width, height, yaw]"}


def check_boxes(
    boxes: Sequence[Sequence[float]], box_length: int, field: str, *, allow_flat: bool = False
) -> None:
    """Detectors clip boxes to the image, which can leave them flat; `allow_flat` lets those by."""
    for index, box in enumerate(boxes):
        if len(box) != box_length:
            raise InputError(f"{field}.{index}.box: expected {LAYOUTS[box_length]}, not {box}")
        if box_length == 4 and box[0] < box[2] and box[1] < box[3]:
            continue
        shortest = min(box[2] - box[0], box[3] - box[1]) if box_length == 4 else min(box[3:6])
        if shortest < 0 or (shortest == 0 and not allow_flat):
            fault = "is inverted" if shortest else "has no size"
            raise InputError(f"{field}.{index}.box: {box} {fault}; expected {LAYOUTS[box_length]}")
