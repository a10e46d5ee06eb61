"""`fuselabel detect`: the workers' detectors on a folder of photos, with no server."""

import time
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from fuselabel.errors import InputError


def detect(
    folder: Annotated[Path, typer.Argument(help="Photos; subfolders are included.")],
    detector: Annotated[
        list[str],
        typer.Option(help="Such as hf:facebook/detr-resnet-50 or ultralytics:best.pt. Repeats."),
    ],
    out: Annotated[Path, typer.Option(help="The folder to write the replay set to.")],
    classes: Annotated[
        str, typer.Option(help="What text-prompted detectors look for, separated by commas.")
    ] = "",
) -> None:
    """Run detectors on a folder of photos and write their boxes as a replay set."""
    from rich.console import Console
    from rich.progress import track

    from fuselabel.detector_specs import parse_spec
    from fuselabel.formats.images import find_images
    from fuselabel.formats.replay_writer import write_replay_set
    from fuselabel_workers.detectors import LoadError, load_detector, run_bank

    specs = list(dict.fromkeys(map(parse_spec, detector)))
    frames = _frame_names(folder, find_images(folder))
    if not frames:
        raise InputError(f"{folder} holds no photos")
    prompts = [name.strip() for name in classes.split(",") if name.strip()]
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    with write_replay_set(out, [spec.short_name for spec in specs], frames.values()) as writer:
        bank = []
        for spec in specs:
            try:
                with console.status("Loading detectors"):
                    bank.append(load_detector(str(spec), prompts))
            except LoadError as error:
                raise LoadError(f"{spec}: {error}") from error
        started, written = time.perf_counter(), 0
        results = run_bank(bank, ((path, path.read_bytes) for path in frames))
        for path, outcomes in track(
            results, "Detecting", len(frames), console=console, disable=not console.is_terminal
        ):
            size, found = outcomes[0].image_size, [outcome.found for outcome in outcomes]
            # A replay set cannot tell "failed" from "found nothing", so such a frame is left out.
            if size is None or None in found:
                spec, outcome = next(p for p in zip(specs, outcomes, strict=True) if p[1].error)
                console.print(f"{path}: {f'{spec.short_name}: ' if size else ''}{outcome.error}")
                continue
            writer.add_frame(*frames[path], *size)
            for index, each in enumerate(found):
                assert each is not None
                labels = [bank[index].classes[label] for label in each.labels]
                rows = zip(labels, each.boxes.tolist(), each.scores.tolist(), strict=True)
                writer.add_boxes(index, *frames[path], rows)
            written += 1
        if not written:
            raise InputError(f"no photo in {folder} could be processed")
    rate = written / (time.perf_counter() - started)
    typer.echo(f"Wrote {written} of {len(frames)} frames to {out}, at {rate:.2f} a second.")


def _frame_names(folder: Path, paths: list[Path]) -> dict[Path, tuple[str, str]]:
    """Scene and frame. A subfolder is a scene of its own; x.jpg beside x.png keeps its suffix."""
    root = Path(folder.resolve().name)
    uses = Counter(name for path in paths for name in (path, path.with_suffix("")))
    return {
        path: (
            (root / path.parent.relative_to(folder)).as_posix(),
            path.stem if uses[path.with_suffix("")] == 1 else path.name,
        )
        for path in paths
    }
