"""VisLED's two strategies (Greer, Antoniussen, Møgelmose and Trivedi, 2024), and their baseline.

Each returns items, the first pick first: `budget` of them, unless fewer can be picked.
"""

from collections.abc import Collection

import numpy as np

from fuselabel.errors import InputError
from fuselabel.selection.linkage import cluster
from fuselabel.selection.pool import Images, Pool
from fuselabel.selection.vectors import BLOCK, Indices, Vectors, blocks, similarities

PROMPT = "a photo of a {}"


def pick_random(pool: Pool, budget: int, seed: int) -> Indices:
    return pool.first_free(np.random.default_rng(seed).permutation(len(pool)), budget)


def pick_open_world(pool: Pool, clusters: Indices, budget: int, seed: int) -> Indices:
    """Images that are alone in their cluster, then those of pairs, of triples, and so on."""
    order = _loneliest_first(clusters, np.random.default_rng(seed))
    return pool.first_free(_images(pool).items[order], budget)


def pick_closed_world(
    pool: Pool,
    texts: Vectors,
    threshold: float,
    budget: int,
    seed: int,
    leave_out: Collection[int] = (),
    classes_per_image: int = 1,
) -> Indices:
    """Explore within each class, and let the classes take turns. `texts` has a row per class."""
    images, random = _images(pool), np.random.default_rng(seed)
    classes = classify(images.vectors, texts, classes_per_image)
    queues = []
    for label in random.permutation(len(texts)).tolist():
        if label not in leave_out:
            rows = np.flatnonzero((classes == label).any(axis=1))
            order = _loneliest_first(cluster(images.vectors[rows], threshold), random)
            queues.append(iter(images.items[rows[order]].tolist()))

    taken = pool.taken.tolist()
    picks: list[int] = []
    while queues and len(picks) < budget:
        for queue in list(queues):
            item = next((item for item in queue if not taken[item]), None)
            if item is None:
                queues.remove(queue)
            else:
                taken[item] = True
                picks.append(item)
    return np.array(picks[:budget], np.int64)


def classify(vectors: Vectors, texts: Vectors, classes_per_image: int = 1) -> Indices:
    """For each image, the rows of `texts` that are most like it, the likest first."""
    classes = np.empty((len(vectors), min(classes_per_image, len(texts))), np.int64)
    for block in blocks(len(vectors), 8 * BLOCK):
        likest_first = np.argsort(-similarities(vectors[block], texts), axis=1, kind="stable")
        classes[block] = likest_first[:, :classes_per_image]
    return classes


def _images(pool: Pool) -> Images:
    if pool.images is None:
        raise InputError("This strategy needs embeddings, and no image has been embedded")
    return pool.images


def _loneliest_first(clusters: Indices, random: np.random.Generator) -> Indices:
    """Rows by their cluster's size. Clusters of one size take turns."""
    sizes = np.bincount(clusters)
    shuffled = random.permutation(len(clusters))
    grouped = shuffled[np.argsort(clusters[shuffled], kind="stable")]
    turns = np.empty_like(grouped)
    turns[grouped] = np.arange(len(clusters)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return np.lexsort((random.permutation(len(sizes))[clusters], turns, sizes[clusters]))
