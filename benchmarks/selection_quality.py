"""Compare what each strategy picks with a random pick, at a budget of a tenth.

python -m benchmarks.selection_quality rare SET_DIR...
python -m benchmarks.selection_quality coverage EMBEDDINGS_DIR

EMBEDDINGS_DIR holds `micrographs/` (image vectors, with each one's category and technique) and
`coco-captions/` (image vectors, then those of their captions).
"""

import argparse
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from fuselabel import fusion, selection
from fuselabel.formats.replay_set import ReplaySet, read_replay_set
from fuselabel.selection import Images, Objects, Pool
from fuselabel.selection.vectors import Indices, Vectors, unit_rows

SEEDS = range(20)
CAPTIONS_AS_CLASSES = 20

Strategy = Callable[[int], Indices]


def fused_pool(data: ReplaySet) -> Pool:
    """What a project knows before anything is labelled: fusion's boxes, and which are flagged."""
    counts, settings = fusion.Counts(), fusion.FusionSettings()
    proposals = [fusion.propose(frame, data.bank, counts, None, settings) for frame in data.frames]
    items = np.repeat(np.arange(len(proposals)), [p.shown.sum() for p in proposals])
    labels = np.concatenate([p.labels[p.shown] for p in proposals])
    confidence = np.concatenate([p.confidence[p.shown] for p in proposals])
    flagged = np.concatenate([p.flags[p.shown] != 0 for p in proposals])
    return Pool(
        np.zeros(len(proposals), np.bool_),
        objects=Objects(items, labels, confidence),
        uncertainty=np.bincount(items, flagged, len(proposals)).astype(np.float64),
    )


def rare_objects(data: ReplaySet) -> Indices:
    """By frame, the true objects of the rarest third of the classes that occur."""
    classes = len(data.class_names)
    counts = np.array([np.bincount(truth.labels, minlength=classes) for truth in data.truths])
    totals = counts.sum(axis=0)
    by_rarity = np.argsort(totals, kind="stable")[np.count_nonzero(totals == 0) :]
    return counts[:, by_rarity[: max(1, len(by_rarity) // 3)]].sum(axis=1)


def report_rare(folder: Path) -> None:
    data = read_replay_set(folder)
    pool, rare = fused_pool(data), rare_objects(data)
    budget = len(pool) // 10
    picked = np.mean([rare[selection.pick_mixed(pool, budget, seed)].sum() for seed in SEEDS])
    expected, best = rare.mean() * budget, np.sort(rare)[-budget:].sum()
    print(
        f"{folder.name}: default {picked:.0f}, random {expected:.1f} expected, "
        f"{picked / expected:.2f}x; knowing the truth {best / expected:.2f}x"
    )


def strategies(vectors: Vectors, texts: Callable[[int], Vectors]) -> dict[str, Strategy]:
    pool = Pool(np.zeros(len(vectors), np.bool_), Images(vectors, np.arange(len(vectors))))
    budget, threshold = round(len(pool) / 10), selection.suggest_threshold(vectors)

    def exploring(distance: float) -> Strategy:
        clusters = selection.cluster(vectors, distance)
        return lambda seed: selection.pick_open_world(pool, clusters, budget, seed)

    def mining(per_image: int) -> Strategy:
        return lambda seed: selection.pick_closed_world(
            pool, texts(seed), threshold, budget, seed, classes_per_image=per_image
        )

    return {
        "random": lambda seed: selection.pick_random(pool, budget, seed),
        f"open-world, {threshold} from the data": exploring(threshold),
        "open-world, 0.125": exploring(0.125),
        "closed-world": mining(1),
        "closed-world, 2 classes an image": mining(2),
        "default": lambda seed: selection.pick_mixed(pool, budget, seed),
    }


def report_coverage(
    name: str, chosen: Mapping[str, Strategy], measures: Mapping[str, Callable[[Indices], float]]
) -> None:
    print(f"{name}: mean and standard deviation of {'; '.join(measures)}")
    for title, pick in chosen.items():
        values = np.array([[m(picks) for m in measures.values()] for picks in map(pick, SEEDS)])
        cells = (f"{column.mean():8.3f} ± {column.std(ddof=1):.3f}" for column in values.T)
        print(f"  {title:36}{''.join(cells)}")


def gaps(vectors: Vectors) -> dict[str, Callable[[Indices], float]]:
    distances = 1 - unit_rows(vectors) @ unit_rows(vectors).T
    return {
        "mean distance to the nearest pick": lambda picks: distances[picks].min(axis=0).mean(),
        "the largest": lambda picks: distances[picks].min(axis=0).max(),
    }


def report_embeddings(folder: Path) -> None:
    vectors = np.load(folder / "micrographs/clip_image_embeddings.npy")
    facts = pd.read_csv(folder / "micrographs/clip_metadata_clean.csv").fillna("")
    pairs = facts.groupby(["categories", "technique"]).ngroup().to_numpy()
    # This set has no text vectors. The categories' mean images stand in, which flatters mining.
    means = pd.DataFrame(unit_rows(vectors)).groupby(facts["categories"]).mean().to_numpy()
    covered = {f"pairs covered of {pairs.max() + 1}": lambda picks: len(set(pairs[picks]))}
    report_coverage("micrographs", strategies(vectors, lambda _: means), covered | gaps(vectors))

    images, captions = np.load(folder / "coco-captions/features_clip.npy")

    def some_captions(seed: int) -> Vectors:
        return np.random.default_rng(seed).choice(captions, CAPTIONS_AS_CLASSES, replace=False)

    # No strategy sees how the captions relate to each other.
    measures = {f"captions' {title}": measure for title, measure in gaps(captions).items()}
    report_coverage("coco-captions", strategies(images, some_captions), measures | gaps(images))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["rare", "coverage"])
    parser.add_argument("folders", type=Path, nargs="+")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        (report_rare if arguments.measure == "rare" else report_embeddings)(folder)
