"""How many of a simulated annotator's mistakes lie at the head of the review queue.

OMP_NUM_THREADS=1 python -m benchmarks.review_quality SET_DIR... [--frames N] [--seed N]

The annotator labels shuffled frames through the API, by the data set's own labels, and fusion
learns from its mistakes too. It reports no looks, so the queue gets no hint of where it slipped.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import delete, update

from benchmarks.scene_speed import sign_in
from fuselabel import fusion
from fuselabel.formats.replay_set import ReplaySet, Truth, read_replay_set
from fuselabel.geometry import RECTANGLE
from fuselabel.replay.annotator import Verdict, judge
from fuselabel.replay.runner import frame_order
from fuselabel.server.context import Server
from fuselabel.server.frames.models import Frame
from fuselabel.server.labelling.models import Proposal
from fuselabel.server.learning.tasks import refit
from fuselabel.server.review.ranks import UNASSESSED
from fuselabel.server.review.tasks import ASSESS_BATCH, assess_frames
from fuselabel.server.settings import Settings
from tests.support.api import Api, drawn, image_bytes

SLIP_RATE = 0.01
"""For each box that is right as proposed."""
NEGLECT_RATE = 0.02
"""For each correction that is needed."""
HEADS = (0.1, 0.2)
Entry = dict[str, Any]


def push(api: Api, data: ReplaySet, order: Sequence[int]) -> int:
    names, flat = data.class_names, data.frames[0].box_columns == RECTANGLE
    bank = [
        {"name": name, "kind": "external", "classes": [names[i] for i in detector.classes]}
        for name, detector in zip(data.detector_names, data.bank.detectors, strict=True)
    ]
    project = api.create_project(names, bank, kind="image" if flat else "lidar")
    media = {
        size: api.upload(image_bytes((int(size[0]), int(size[1]))))
        if size
        else api.upload(np.ones((100, 4), np.float32).tobytes(), "scan.bin")
        for size in {data.frames[index].size for index in order}
    }
    for index in order:
        detections = {
            data.detector_names[detector]: [
                {"label": names[label], "box": box, "score": score}
                for label, box, score in zip(
                    found.labels, found.boxes.tolist(), found.scores.tolist(), strict=True
                )
            ]
            for detector, found in data.frames[index].detections.items()
        }
        frame = {"name": str(index), "media": media[data.frames[index].size]}
        assert not api.push(project, [frame | {"detections": detections}])["errors"]
    return project


def slip(rng: np.random.Generator, entry: Entry, names: list[str]) -> tuple[str, list[Entry]]:
    kind = str(rng.choice(["wrong class", "deleted", "dragged"][len(names) == 1 :]))
    if kind == "wrong class":
        return kind, [entry | {"label": rng.choice([n for n in names if n != entry["label"]])}]
    if kind == "deleted":
        return kind, []
    box = np.array(entry["box"])
    if len(box) == RECTANGLE:
        box[[0, 2]] += (box[2] - box[0]) / 2
    else:
        box[:2] += box[3] / 2 * np.array([np.cos(box[6]), np.sin(box[6])])
    return kind, [entry | {"box": box.tolist()}]


def annotate(
    rng: np.random.Generator, shown: list[Entry], truth: Truth, names: list[str]
) -> tuple[list[Entry], list[str]]:
    """The objects to submit, and the kind of each mistake among them."""
    boxes = np.array([entry["box"] for entry in shown], float).reshape(-1, truth.boxes.shape[1])
    judgement = judge(boxes, np.array([entry["class_id"] for entry in shown], np.int64), truth)
    right = [
        drawn(names[c], box) for c, box in zip(truth.labels, truth.boxes.tolist(), strict=True)
    ]
    objects = [drawn(None, box) | {"ignore": True} for box in truth.ignored.tolist()]
    mistakes = []
    for proposed, verdict, row in zip(shown, *judgement, strict=True):
        entry = {key: proposed[key] for key in ("id", "label", "box")}
        if verdict == Verdict.CORRECT and rng.random() < SLIP_RATE:
            kind, spoiled = slip(rng, entry, names)
            mistakes.append(kind)
            objects += spoiled
        elif verdict == Verdict.CORRECT:
            objects.append(entry)
        elif verdict != Verdict.IGNORED and rng.random() < NEGLECT_RATE:
            mistakes.append("left wrong")
            objects.append(entry)
        elif row >= 0:
            box = right[row]["box"] if verdict == Verdict.LOOSE else entry["box"]
            objects.append(entry | {"label": right[row]["label"], "box": box})
    for row in np.setdiff1d(np.arange(len(right)), judgement.objects):
        if rng.random() < NEGLECT_RATE:
            mistakes.append("not drawn")
        else:
            objects.append(right[row])
    return objects, mistakes


def queue_order(api: Api, project: int) -> list[int]:
    ids, cursor = [], ""
    while cursor is not None:
        page = api.get(f"/projects/{project}/review/queue", cursor=cursor, limit=200)
        ids += [frame["id"] for frame in page["items"]]
        cursor = page["next_cursor"]
    return ids


def forget_proposals(server: Server, project: int, count: int) -> None:
    """As for imported labels: the bank's opinion is formed after it has learned from them."""
    with server.database.write() as session:
        session.execute(delete(Proposal))
        session.execute(update(Frame).values(review_rank=UNASSESSED + Frame.id))
    for _ in range(0, count, ASSESS_BATCH):
        assess_frames(server.database, project)


def held(order: Sequence[int], counts: Mapping[int, int]) -> list[float]:
    """The share of what is counted that lies in each head of the order."""
    heads = [sum(counts[i] for i in order[: round(share * len(order))]) for share in HEADS]
    return [round(count / max(sum(counts.values()), 1), 2) for count in heads]


def measure(server: Server, data: ReplaySet, frames: int, seed: int) -> dict[str, Any]:
    api, order = sign_in(server, "simulated"), frame_order(data, "shuffled", seed)[:frames]
    project, rng = push(api, data, order), np.random.default_rng(seed)
    made, sizes, fitted_at = {}, {}, 0
    for done, index in enumerate(order, start=1):
        task = api.next(project)
        frame_id = task["frame"]["id"]
        objects, made[frame_id] = annotate(
            rng, task["objects"], data.truths[index], data.class_names
        )
        sizes[frame_id] = sum(not entry.get("ignore") for entry in objects)
        api.submit(task, objects)
        if fusion.refit_due(done, fitted_at):
            refit(server.database, project)
            fitted_at = done
    queue, every = queue_order(api, project), {i: len(kinds) for i, kinds in made.items()}
    forget_proposals(server, project, len(order))
    kinds = Counter(kind for kinds in made.values() for kind in kinds)
    return {
        "frames": len(order),
        "mistakes": kinds.total(),
        "random order": HEADS,
        "most boxes first": held(sorted(sizes, key=lambda i: -sizes[i]), every),
        "the queue": held(queue, every),
        "boxes in its heads": held(queue, sizes),
        "the queue, had they been imported": held(queue_order(api, project), every),
        "by kind": {
            f"{kind} ({count})": held(queue, {i: made[i].count(kind) for i in made})
            for kind, count in sorted(kinds.items())
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--frames", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for folder in options.sets:
        with tempfile.TemporaryDirectory() as scratch:
            server = Server.open(Settings(data_dir=Path(scratch), database_url=None))
            result = measure(server, read_replay_set(folder), options.frames, options.seed)
            server.database.close()
        print(folder.name, json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
