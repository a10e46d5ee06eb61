"""One-click fit against real labels: clicks on random points of each labelled object.

python -m benchmarks.click_fit FOLDER...

A class's size is the median of other objects in other frames; with none, the common size.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.labelled_scans import LabelledScan, read_labelled_scans
from fuselabel.geometry import Floats, Mask, iou
from fuselabel.points.click import Choice, fit_click
from fuselabel.points.fit import axes_at
from fuselabel.points.ground import GROUND_METRES, heights_above_ground
from fuselabel.points.patch import Cloud
from fuselabel.points.sizes import common_size
from fuselabel.points.warm_up import warm_up

CLICKS_PER_OBJECT = 10
FEWEST_POINTS, MANY_POINTS = 10, 50


class Click(NamedTuple):
    learned_iou: float
    common_iou: float
    guessed_right: bool
    seconds: float
    guess_seconds: float


def inside(xyz: Floats, box: Floats) -> Mask:
    offsets = xyz - box[:3]
    offsets[:, :2] = offsets[:, :2] @ axes_at(box[6]).T
    held: Mask = (np.abs(offsets) <= box[3:6] / 2).all(axis=1)
    return held


def learn(scans: list[LabelledScan], own: LabelledScan, track: int | None) -> dict[str, Choice]:
    sizes = defaultdict(list)
    for scan in scans:
        for box, name, other in zip(scan.boxes, scan.names, scan.tracks, strict=True):
            if scan is not own and (track is None or other != track):
                sizes[name].append(box[3:6])
    names = sorted({name for scan in scans for name in scan.names})
    return {name: Choice(size) for name in names if (size := common_size(name))} | {
        name: Choice(tuple(np.median(rows, axis=0)), len(rows)) for name, rows in sizes.items()
    }


def clicks_on(scans: list[LabelledScan]) -> Iterator[tuple[tuple[str, bool], Click]]:
    random = np.random.default_rng(0)
    for scan in scans:
        xyz, heights = scan.cloud
        for box, name, track in zip(scan.boxes, scan.names, scan.tracks, strict=True):
            held = inside(xyz, box)
            raised = xyz[held & (heights > GROUND_METRES)]
            if held.sum() < FEWEST_POINTS or not len(raised):
                continue
            choices, size = learn(scans, scan, track), common_size(name)
            for point in random.choice(raised, CLICKS_PER_OBJECT):
                started = time.process_time()
                learned = fit_click(scan.cloud, point, [choices[name]] if name in choices else [])
                fitted = time.process_time()
                guess = fit_click(scan.cloud, point, list(choices.values()))[1]
                seconds = fitted - started, time.process_time() - fitted
                common = fit_click(scan.cloud, point, [Choice(size)] if size else [])
                overlaps = iou([learned[0], common[0]], [box])[:, 0]
                right = guess is not None and list(choices)[guess] == name
                yield (name, held.sum() >= MANY_POINTS), Click(*overlaps, right, *seconds)


def time_large_scan(scan: LabelledScan, choices: list[Choice]) -> None:
    """The scan itself, and 17 copies of it shaken by 2 cm."""
    for copies in (1, 17):
        xyz = np.tile(scan.cloud.xyz, (copies, 1))
        xyz += np.random.default_rng(0).normal(0, 0.02, xyz.shape)
        started = time.process_time()
        cloud = Cloud(xyz, heights_above_ground(xyz))
        grounded = time.process_time()
        for box in scan.boxes:
            fit_click(cloud, box[:3].copy(), choices)
        each = (time.process_time() - grounded) / len(scan.boxes)
        print(
            f"{len(xyz):,} points: ground {1000 * (grounded - started):.0f} ms, "
            f"a click that guesses among {len(choices)} classes {1000 * each:.0f} ms"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    folders = {path.name: read_labelled_scans(path) for path in parser.parse_args().folders}
    warm_up()
    print("set, class, points | objects | median IoU, lowest quarter | common sizes | guess | ms")
    for title, scans in folders.items():
        groups = defaultdict(list)
        for key, click in clicks_on(scans):
            groups[key].append(click)
        for (name, many), clicks in sorted(groups.items()):
            learned, common, right, seconds, guess_seconds = np.array(clicks).T
            print(
                f"{title}, {name}, {'50+' if many else '10-49'} | "
                f"{len(clicks) // CLICKS_PER_OBJECT} | {np.median(learned):.2f}, "
                f"{np.quantile(learned, 0.25):.2f} | {np.median(common):.2f} | "
                f"{right.mean():.0%} | "
                f"{1000 * np.median(seconds):.0f}, guessing {1000 * np.median(guess_seconds):.0f}"
            )
    names = ("car", "van", "truck", "bus", "pedestrian", "cyclist", "cone", "barrier")
    choices = [Choice(size) for name in names if (size := common_size(name))]
    time_large_scan(next(iter(folders.values()))[0], choices)


if __name__ == "__main__":
    main()
