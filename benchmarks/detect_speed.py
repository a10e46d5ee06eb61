"""From files on disk to boxes: each library's stock use, one image at a time, against ours.

    python -m benchmarks.detect_speed FOLDER SPEC... [--labels COCO.json] [--frames N] [--turn N]

The two sides take turns on the same frames, so that other load on the machine slows both alike.
Loading and a warm-up (which includes our conversion) are timed apart.
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image

from fuselabel.detector_specs import Spec, parse_spec
from fuselabel.formats.images import find_images
from fuselabel.formats.replay_set import Truth
from fuselabel.geometry import iou
from fuselabel.replay import annotator
from fuselabel_workers.detectors import Detector, load_detector, run_bank, runtime, settings
from fuselabel_workers.detectors.interface import MIN_SCORE

THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


class Boxes(NamedTuple):
    corners: np.ndarray
    names: np.ndarray
    scores: np.ndarray


def as_arrays(corners: Any, labels: Any, scores: Any, names: Any) -> Boxes:
    named = np.array([names[int(label)] for label in labels.tolist()], object)
    return Boxes(np.asarray(corners.cpu()), named, np.asarray(scores.cpu()))


def stock_transformers(source: str) -> Callable[[Path], Boxes]:
    from transformers import AutoImageProcessor, AutoModelForObjectDetection

    model = AutoModelForObjectDetection.from_pretrained(source).to(runtime.device())
    processor = AutoImageProcessor.from_pretrained(source)

    def detect(path: Path) -> Boxes:
        image = Image.open(path).convert("RGB")
        output = model(**processor(images=image, return_tensors="pt").to(runtime.device()))
        [found] = processor.post_process_object_detection(output, MIN_SCORE, [image.size[::-1]])
        found["boxes"] = found["boxes"].cpu().clamp(min=0).minimum(torch.tensor(image.size * 2))
        return as_arrays(found["boxes"], found["labels"], found["scores"], model.config.id2label)

    return detect


def stock_ultralytics(source: str) -> Callable[[Path], Boxes]:
    from ultralytics import YOLO

    model = YOLO(source)

    def detect(path: Path) -> Boxes:
        [result] = model.predict(path, conf=MIN_SCORE, device=runtime.device(), verbose=False)
        torch.set_num_threads(settings.thread_count())  # Its first call sets a count of its own.
        return as_arrays(result.boxes.xyxy, result.boxes.cls, result.boxes.conf, result.names)

    return detect


def stock_torchvision(source: str) -> Callable[[Path], Boxes]:
    from torchvision.io import decode_image

    from fuselabel_workers.detectors.adapters.torchvision_models import build

    model, names, _ = build(source)
    model.eval().to(runtime.device())

    def detect(path: Path) -> Boxes:
        [found] = model([decode_image(str(path), "RGB").to(runtime.device()) / 255])
        return as_arrays(found["boxes"], found["labels"], found["scores"], names)

    return detect


STOCK = {
    "hf": stock_transformers,
    "ultralytics": stock_ultralytics,
    "onnx": stock_ultralytics,
    "torchvision": stock_torchvision,
}


def detect_all(detector: Detector, paths: Sequence[Path]) -> list[Boxes]:
    names, results = np.array(detector.classes, object), []
    for path, [outcome] in run_bank([detector], ((path, path.read_bytes) for path in paths)):
        if outcome.found is None:
            raise RuntimeError(f"{path}: {outcome.error}")
        results.append(
            Boxes(outcome.found.boxes, names[outcome.found.labels], outcome.found.scores)
        )
    return results


def agreement(stock: Sequence[Boxes], ours: Sequence[Boxes], classes: list[str]) -> float:
    """Of the stock side's ten best boxes a frame, the share we give too: class, place and score."""
    matched = []
    for theirs, mine in zip(stock, ours, strict=True):
        # Libraries also list placeholder classes, empty boxes, and a box under lesser classes.
        _, first = np.unique(theirs.corners, axis=0, return_index=True)
        first = first[(theirs.corners[first, 2:] > theirs.corners[first, :2]).all(axis=1)]
        real = first[np.isin(theirs.names[first], classes) & (theirs.scores[first] > 2 * MIN_SCORE)]
        best = real[np.argsort(-theirs.scores[real])[:10]]
        same = (
            (iou(theirs.corners[best], mine.corners) > 0.9)
            & (theirs.names[best, None] == mine.names)
            & (np.abs(theirs.scores[best, None] - mine.scores) < 0.05)
        )
        matched.extend(same.any(axis=1))
    return float(np.mean(matched))


def read_truth(path: Path) -> tuple[dict[str, int], dict[str, Truth]]:
    """Class ids by name, and truth by file name, from a COCO file."""
    coco = json.loads(path.read_bytes())
    rows = defaultdict(list)
    for each in coco["annotations"]:
        x, y, width, height = each["bbox"]
        row = (x, y, x + width, y + height, each["category_id"], each.get("iscrowd", 0))
        rows[each["image_id"]].append(row)
    truths = {}
    for image in coco["images"]:
        table = np.array(rows[image["id"]], float).reshape(-1, 6)
        real, crowds = table[table[:, 5] == 0], table[table[:, 5] == 1]
        truths[image["file_name"]] = Truth(
            real[:, :4].copy(), real[:, 4].astype(int), crowds[:, :4].copy()
        )
    return {each["name"]: each["id"] for each in coco["categories"]}, truths


def effort(
    results: Sequence[Boxes], truths: Sequence[Truth], ids: dict[str, int], threshold: float
) -> float:
    outcomes = []
    for found, truth in zip(results, truths, strict=True):
        labels = np.array([ids.get(name, -1) for name in found.names], int)
        shown = (found.scores >= threshold) & (labels >= 0)
        judgement = annotator.judge(found.corners[shown], labels[shown], truth)
        outcomes.append(annotator.count(judgement, truth))
    return annotator.total(outcomes).effort


@torch.no_grad()
def compare(spec: Spec, paths: list[Path], options: argparse.Namespace) -> dict[str, Any]:
    stock, detector = STOCK[spec.adapter](spec.source), load_detector(str(spec))
    sides: dict[str, Callable[[Sequence[Path]], list[Boxes]]] = {
        "stock": lambda turn: [stock(path) for path in turn],
        "ours": lambda turn: detect_all(detector, turn),
    }
    clock = time.process_time if options.cpu_time else time.perf_counter
    report: dict[str, Any] = {"detector": spec.short_name, "frames": len(paths)}
    for name, side in sides.items():
        started = clock()
        side(paths[: options.warm_up])
        report[f"{name} warm-up s"] = clock() - started
    results, seconds = defaultdict(list), defaultdict(float)
    for start in range(0, len(paths), options.turn):
        for name, side in sides.items():
            started = clock()
            results[name] += side(paths[start : start + options.turn])
            seconds[name] += clock() - started
    report |= {f"{name} frames/s": len(paths) / seconds[name] for name in sides}
    report["ratio"] = seconds["stock"] / seconds["ours"]
    report["agreement"] = agreement(results["stock"], results["ours"], detector.classes)
    if options.labels:
        ids, by_name = read_truth(options.labels)
        truths = [by_name[path.name] for path in paths]
        best = min(THRESHOLDS, key=lambda t: effort(results["stock"], truths, ids, t))
        report |= {f"{name} effort": effort(results[name], truths, ids, best) for name in sides}
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("specs", nargs="+", type=parse_spec)
    parser.add_argument("--labels", type=Path, help="COCO JSON, to compare effort")
    parser.add_argument("--frames", type=int, help="how many; the folder repeats if need be")
    parser.add_argument("--turn", type=int, default=10, help="frames a turn; 1000 suits a GPU")
    parser.add_argument("--warm-up", type=int, default=4, help="frames")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on busy cores")
    options = parser.parse_args()
    paths = find_images(options.folder)
    paths = list(islice(cycle(paths), options.frames or len(paths)))
    print(f"{runtime.device()}, {settings.thread_count()} threads")
    for spec in options.specs:
        report = compare(spec, paths, options)
        rounded = {k: round(v, 3) if isinstance(v, float) else v for k, v in report.items()}
        print(json.dumps(rounded), flush=True)


if __name__ == "__main__":
    main()
