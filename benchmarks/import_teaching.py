"""The effort on new frames before anyone has corrected one, with and without imported labels.

    python -m benchmarks.import_teaching ../shared/data/replay/* [--imported 300] [--new 150]

The imported frames are a set's first, and the new ones are spread over its second half.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.review_quality import push
from benchmarks.scene_speed import sign_in
from fuselabel.formats.dataset import LabelledObject
from fuselabel.formats.replay_set import read_replay_set
from fuselabel.replay.annotator import count, judge, total
from fuselabel.server.context import Server
from fuselabel.server.imports.labels import import_labels
from fuselabel.server.imports.schemas import ImportOptions
from fuselabel.server.learning.tasks import refit
from fuselabel.server.settings import Settings


def objects_of(truth):
    pairs = [
        *zip(truth.labels.tolist(), truth.boxes, strict=True),
        *((None, b) for b in truth.ignored),
    ]
    return [LabelledObject(label, box.tolist(), {}) for label, box in pairs]


def efforts(server, api, data, imported_count, new_count):
    half = len(data.frames) // 2
    old = range(min(imported_count, half))
    new = np.unique(np.linspace(half, len(data.frames) - 1, new_count).astype(int)).tolist()
    project = push(api, data, [*old, *new])
    frame_ids = {frame["name"]: frame["id"] for frame in api.frames(project)}
    for teach in (False, True):
        import_labels(
            server.database,
            project_id=project,
            user_id=server.administrator_id,
            classes=data.class_names,
            frames={str(index): objects_of(data.truths[index]) for index in old},
            options=ImportOptions(teach=teach),
        )
        refit(server.database, project)
        outcomes = []
        for index in new:
            frame_id, truth = frame_ids[str(index)], data.truths[index]
            shown = api.open(frame_id)["objects"]
            api.post(f"/frames/{frame_id}/release")
            boxes = np.reshape([entry["box"] for entry in shown], (-1, truth.boxes.shape[1]))
            labels = np.array([entry["class_id"] for entry in shown], np.int64)
            outcomes.append(count(judge(boxes, labels, truth), truth))
        yield total(outcomes).effort


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--imported", type=int, default=300)
    parser.add_argument("--new", type=int, default=150)
    options = parser.parse_args()
    print("| set | not teaching | teaching |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        server = Server.open(Settings(data_dir=Path(scratch), database_url=None, broker_url=None))
        api = sign_in(server, "simulated")
        for folder in options.sets:
            found = efforts(server, api, read_replay_set(folder), options.imported, options.new)
            print(
                f"| {folder.name} | {' | '.join(f'{effort:.3f}' for effort in found)} |", flush=True
            )


if __name__ == "__main__":
    main()
