"""Write detectors' boxes as a replay set without truth: frames.csv.gz and det-NAME.csv.gz."""

import csv
import gzip
import re
import tempfile
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from fuselabel.errors import InputError

RECTANGLE_COLUMNS = ("x1", "y1", "x2", "y2")
CUBOID_COLUMNS = ("x", "y", "z", "length", "width", "height", "yaw")
FRAME_KEY = ("scene", "frame")


class ReplayWriter:
    def __init__(self, frames: Any, detections: Sequence[Any], decimals: int) -> None:
        self._frames = frames
        self._detections = detections
        self._decimals = decimals

    def add_frame(self, scene: str, frame: str, *size: int) -> None:
        """An image has a width and a height; a scan has no size."""
        self._frames.writerow((scene, frame, *size))

    def add_boxes(
        self,
        detector: int,
        scene: str,
        frame: str,
        boxes: Iterable[tuple[str, Sequence[float], float]],
    ) -> None:
        """Each box is a label, its coordinates and its score."""
        self._detections[detector].writerows(
            (scene, frame, label, *(f"{value:.{self._decimals}f}" for value in box), f"{score:.5g}")
            for label, box, score in boxes
        )


def file_names(detectors: Sequence[str]) -> list[str]:
    """A file name for each detector, numbered where two would be the same."""
    names: list[str] = []
    for detector in detectors:
        stem = re.sub(r"\W+", "-", detector.replace("×", "x").lower()).strip("-")
        candidates = (f"det-{stem}{f'-{n}' * (n > 1)}.csv.gz" for n in range(1, len(names) + 2))
        names.append(next(name for name in candidates if name not in names))
    return names


@contextmanager
def write_replay_set(
    folder: Path, detectors: Sequence[str], frames: Iterable[tuple[str, str]], cuboids: bool = False
) -> Iterator[ReplayWriter]:
    """The files appear when the block ends without error; until then, older ones stay whole."""
    size, box = ((), CUBOID_COLUMNS) if cuboids else (("width", "height"), RECTANGLE_COLUMNS)
    tables = {"frames.csv.gz": (*FRAME_KEY, *size)}
    tables |= dict.fromkeys(file_names(detectors), (*FRAME_KEY, "label", *box, "score"))
    _require_same_frames(folder, tables, frames)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from error
    with scratch as drafts:
        with ExitStack() as files:
            writers = []
            for name, columns in tables.items():
                file = files.enter_context(
                    gzip.open(
                        Path(drafts, name),
                        "wt",
                        compresslevel=1,
                        encoding="utf-8",
                        errors="backslashreplace",
                        newline="",
                    )
                )
                writers.append(csv.writer(file, lineterminator="\n"))
                writers[-1].writerow(columns)
            yield ReplayWriter(writers[0], writers[1:], decimals=4 if cuboids else 2)
        for name in tables:
            Path(drafts, name).replace(folder / name)


def _require_same_frames(
    folder: Path, replaced: Container[str], frames: Iterable[tuple[str, str]]
) -> None:
    """Detectors can be added to a set, but its other tables must not lose their frames."""
    listing = folder / "frames.csv.gz"
    kept = sorted(path.name for path in folder.glob("*.csv.gz") if path.name not in replaced)
    if kept and listing.is_file():
        with gzip.open(listing, "rt", encoding="utf-8-sig", errors="replace", newline="") as file:
            listed = {(row.get("scene"), row.get("frame")) for row in csv.DictReader(file)}
        if not listed <= set(frames):
            raise InputError(f"{folder} holds {kept[0]} for other frames; choose another folder")
