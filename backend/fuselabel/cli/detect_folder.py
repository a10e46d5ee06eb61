"""The work of `fuselabel detect`."""

import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rich.console import Console
from rich.progress import track

from fuselabel.detector_specs import Spec
from fuselabel.errors import InputError
from fuselabel.formats.images import find_images
from fuselabel.formats.replay_writer import write_replay_set
from fuselabel_workers.detectors import Detector, Found, LoadError, load_detector, run_bank
from fuselabel_workers.detectors.loading import for_images

if TYPE_CHECKING:
    from fuselabel.formats.dataset import FolderFrame
    from fuselabel_workers.scans import ScanDetector


class Result(NamedTuple):
    path: Path
    size: tuple[int, ...]
    answers: list[Found | str]
    """Each detector's boxes, or its error."""


def detect_in_folder(folder: Path, specs: Sequence[Spec], prompts: list[str], out: Path) -> str:
    """Return a summary."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def load(spec: Spec) -> "Detector | ScanDetector":
        try:
            with console.status("Loading detectors"):
                return load_detector(str(spec), prompts)
        except LoadError as error:
            raise LoadError(f"{spec}: {error}") from error

    kinds = {
        hasattr(load(s), "detect_scan") if s.takes_scans is None else s.takes_scans for s in specs
    }
    if len(kinds) > 1:
        raise InputError("A replay set holds cuboids or rectangles; give detectors of one kind.")
    takes_scans = kinds.pop()
    noun = "scan" if takes_scans else "photo"
    scans = _find_scans(folder, console) if takes_scans else []
    names = _frame_names(folder, [f.scan for f in scans] if takes_scans else find_images(folder))
    names |= {frame.scan: (frame.scene, names[frame.scan][1]) for frame in scans if frame.scene}
    if not names:
        raise InputError(f"{folder} holds no {noun}s")
    short_names = [spec.short_name for spec in specs]
    with write_replay_set(out, short_names, names.values(), cuboids=takes_scans) as writer:
        bank = list(map(load, specs))
        started, written = time.perf_counter(), 0
        results = _on_scans(bank, scans) if takes_scans else _on_photos(bank, list(names))
        for path, size, answers in track(
            results, "Detecting", len(names), console=console, disable=not console.is_terminal
        ):
            found = [answer for answer in answers if isinstance(answer, Found)]
            # A replay set cannot tell "failed" from "found nothing", so such a frame is left out.
            if len(found) < len(bank):
                pairs = zip(short_names, answers, strict=True)
                name, error = next(pair for pair in pairs if isinstance(pair[1], str))
                console.print(f"{path}: {f'{name}: ' if found or size else ''}{error}")
                continue
            writer.add_frame(*names[path], *size)
            for index, each in enumerate(found):
                labels = [bank[index].classes[label] for label in each.labels]
                rows = zip(labels, each.boxes.tolist(), each.scores.tolist(), strict=True)
                writer.add_boxes(index, *names[path], rows)
            written += 1
        if not written:
            raise InputError(f"no {noun} in {folder} could be processed")
    rate = written / (time.perf_counter() - started)
    return f"Wrote {written} of {len(names)} frames to {out}, at {rate:.2f} a second."


def _on_photos(bank: Sequence["Detector | ScanDetector"], paths: list[Path]) -> Iterator[Result]:
    for path, outcomes in run_bank(list(map(for_images, bank)), ((p, p.read_bytes) for p in paths)):
        answers = [str(o.error) if o.found is None else o.found for o in outcomes]
        yield Result(path, outcomes[0].image_size or (), answers)


def _on_scans(
    bank: Sequence["Detector | ScanDetector"], frames: list["FolderFrame"]
) -> Iterator[Result]:
    from fuselabel_workers.scans.bank import run_scan_bank
    from fuselabel_workers.scans.folders import folder_frames

    for frame, attempts in run_scan_bank(bank, folder_frames(frames)):
        answers = [a.value if isinstance(a.value, Found) else str(a.error) for a in attempts]
        yield Result(frame.scan, (), answers)


def _find_scans(folder: Path, console: Console) -> list["FolderFrame"]:
    from fuselabel.formats.dataset import FolderFrame
    from fuselabel.formats.lidar_folders import recognise

    frames = []
    for frame in lidar.frames() if (lidar := recognise(folder)) else ():
        if isinstance(frame, FolderFrame):
            frames.append(frame)
        else:
            console.print(f"{frame.name}: {frame.message}")
    return frames


def _frame_names(folder: Path, paths: list[Path]) -> dict[Path, tuple[str, str]]:
    """Scene and frame. A subfolder is a scene of its own; x.jpg beside x.png keeps its suffix."""
    root = Path(folder.resolve().name)
    uses = Counter(name for path in paths for name in (path, path.with_suffix("")))
    return {
        path: (
            (root / os.path.relpath(path.parent, folder)).as_posix(),
            path.stem if uses[path.with_suffix("")] == 1 else path.name,
        )
        for path in paths
    }
