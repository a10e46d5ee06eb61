"""A replay's results as a table, a CSV file and a plot."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from fuselabel.formats.replay_set import ReplaySet
from fuselabel.formats.replay_writer import FRAME_KEY
from fuselabel.replay.annotator import COSTS, Outcome, total
from fuselabel.replay.runner import Step

SECONDS_PER_HOUR = 3600
HEADINGS = ("correct", "missed", "loose", "wrong class", "false", "effort", "hours")


def _figures(outcome: Outcome) -> list[str]:
    counts = (outcome.correct, outcome.missed, outcome.loose, outcome.wrong_class, outcome.false)
    hours = outcome.seconds / SECONDS_PER_HOUR
    return [*map(str, counts), f"{outcome.effort:.4f}", f"{hours:.2f}"]


def identity_switches(data: ReplaySet, steps: Sequence[Step]) -> tuple[int, int]:
    """How often a true track's number changed from one appearance to the next, and of how many."""
    numbers: dict[int, int] = {}
    switches = chances = 0
    for step in steps:
        true_tracks = data.truths[step.frame].tracks
        if true_tracks is None or step.tracks is None:
            continue
        for true_track, number in zip(true_tracks.tolist(), step.tracks.tolist(), strict=True):
            if true_track >= 0:
                chances += true_track in numbers
                switches += numbers.get(true_track, number) != number
                numbers[true_track] = number
    return switches, chances


def summarise(
    runs: Mapping[str, Sequence[Step]], hindsight: Collection[str], data: ReplaySet
) -> str:
    outcomes = {name: total(step.outcome for step in steps) for name, steps in runs.items()}
    frames, objects = len(next(iter(runs.values()))), next(iter(outcomes.values())).objects
    by_hand = objects * COSTS.missed_seconds / SECONDS_PER_HOUR
    rows = [["method", *HEADINGS]]
    rows += [[name + " *" * (name in hindsight), *_figures(o)] for name, o in outcomes.items()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [f"{frames} frames, {objects} objects, {by_hand:.2f} hours to draw by hand", ""]
    for name, *figures in rows:
        cells = (cell.rjust(width) for cell, width in zip(figures, widths[1:], strict=True))
        lines.append("  ".join([name.ljust(widths[0]), *cells]))
    notes = [
        f"{name}: {o.flagged_share:.1%} of boxes flagged, "
        f"among them {o.errors_flagged:.1%} of the wrong ones"
        for name, o in outcomes.items()
        if o.flagged
    ]
    for name, steps in runs.items():
        switches, chances = identity_switches(data, steps)
        if chances:
            notes.append(f"{name}: {switches} identity switches in {chances} links of true tracks")
    if any(name in hindsight for name in runs):
        notes.append("* thresholds for each class, or boxes, chosen with the truth in hand")
    return "\n".join([*lines, "", *notes]).rstrip()


def write_proposals(path: Path, steps: Sequence[Step], data: ReplaySet) -> None:
    keys = [data.keys[step.frame] for step in steps for _ in step.labels]
    table = pd.DataFrame(keys, columns=list(FRAME_KEY))
    table["label"] = [data.class_names[label] for step in steps for label in step.labels]
    table[list(data.box_columns)] = np.concatenate([step.boxes for step in steps])
    table["score"] = np.concatenate([step.confidence for step in steps])
    table["flagged"] = np.concatenate([step.flagged for step in steps]).astype(int)
    # Without a time stamp, the same input gives the same bytes.
    gzipped = path.suffix == ".gz"
    table.to_csv(path, index=False, compression={"method": "gzip", "mtime": 0} if gzipped else None)


def plot_effort(path: Path, runs: Mapping[str, Sequence[Step]], hindsight: Collection[str]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 5), layout="constrained")
    axes = figure.subplots()
    finals = []
    for name, steps in runs.items():
        seconds = np.cumsum([step.outcome.seconds for step in steps])
        objects = np.cumsum([step.outcome.objects for step in steps]).clip(1)
        effort = seconds / (objects * COSTS.missed_seconds)
        finals.append(effort[-1])
        axes.plot(
            np.arange(1, len(steps) + 1),
            effort,
            label=name.replace("$", r"\$") + " (hindsight)" * (name in hindsight),
            linestyle="--" if name in hindsight else "-",
            linewidth=1 if name in hindsight else 2,
        )
    axes.set(xscale="log", xlabel="frames corrected", ylabel="effort so far (1 = all by hand)")
    axes.set_ylim(0, min(1.5 * max(finals), 4 * float(np.median(finals))) or 1)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=130)
