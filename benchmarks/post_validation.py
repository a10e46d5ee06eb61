"""What post-validation buys: a real server detects, and a simulated annotator labels the result.

python -m benchmarks.post_validation FOLDER COCO.json SPEC...
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from sqlalchemy import select

from benchmarks.detect_speed import read_truth
from fuselabel.formats.replay_set import RECTANGLE_COLUMNS, ReplaySet, Truth
from fuselabel.fusion import FusionSettings
from fuselabel.replay.annotator import total
from fuselabel.replay.runner import frame_order, simulate
from fuselabel.server.database.connection import Database
from fuselabel.server.detectors.evidence import load_evidence, load_raw_evidence
from fuselabel.server.frames.models import Frame
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.settings import Settings
from tests.support.live import LiveServer
from tests.support.services import wait_for


def seconds_to_drain(server: LiveServer) -> float:
    started = time.perf_counter()
    wait_for(lambda: not server.api.progress(1)["detection"]["queued"], "detection", 7200)
    return time.perf_counter() - started


def compare(data_dir: Path, class_ids: dict[str, int], truths: dict[str, Truth]) -> None:
    with Database(Settings(data_dir=data_dir).database).read() as session:
        setup = load_setup(session, project_id=1)
        frames = session.scalars(select(Frame).order_by(Frame.id)).all()
        sides = {
            "without": load_raw_evidence(session, setup=setup, frames=frames),
            "with": load_evidence(session, setup=setup, frames=frames),
        }
    own_id = {class_ids[name]: index for index, name in enumerate(setup.class_names)}
    truth = [
        each._replace(labels=np.array([own_id[label] for label in each.labels], np.int64))
        for each in (truths[frame.name] for frame in frames)
    ]
    keys = [("", frame.name) for frame in frames]
    names = [detector.name for detector in setup.active_detectors]
    for method in ("vote", "learned"):
        for side, evidence in sides.items():
            found = [evidence[frame.id] for frame in frames]
            data = ReplaySet(
                keys, found, truth, setup.bank, setup.class_names, names, RECTANGLE_COLUMNS
            )
            steps = simulate(data, frame_order(data, "shuffled"), FusionSettings(method=method))
            outcome = total(step.outcome for step in steps)
            print(
                f"{method}, {side}: {outcome.objects} objects, {outcome.missed} missed, "
                f"{outcome.false} false, effort {outcome.effort:.3f}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("specs", nargs="+")
    options = parser.parse_args()
    class_ids, truths = read_truth(options.labels)
    bank = [word for spec in options.specs for word in ("--detector", spec)]
    folder = Path(tempfile.mkdtemp())
    arguments = [options.folder.resolve(), "--classes", ",".join(class_ids), *bank]
    with LiveServer(folder, *arguments) as server:
        server.process.wait_for_output("already there")
        detecting = seconds_to_drain(server)
        server.api.patch("/projects/1", {"post_validation": True})
        print(f"detection {detecting:.0f} s, post-validation {seconds_to_drain(server):.0f} s more")
        assert not server.api.frames(1, failed=True)
    compare(server.data, class_ids, truths)


if __name__ == "__main__":
    main()
