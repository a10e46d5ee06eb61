"""Made-up embeddings of the shapes that matter to clustering, and SciPy's answer for them."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage


def units(vectors):
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors


def directions(random, count, dimensions):
    return units(random.standard_normal((count, dimensions), np.float32))


def blobs(random, count, dimensions, size=100, spread=(0.03, 0.2)):
    """Round blobs, in no order. Two rows of one blob are about its `spread` apart."""
    centres = directions(random, max(1, count // size), dimensions)
    spreads = random.uniform(*spread, len(centres))
    homes = random.integers(len(centres), size=count)
    vectors = directions(random, count, dimensions)
    vectors *= np.sqrt(spreads / (1 - spreads))[homes, None]
    for start in range(0, count, 4096):
        vectors[start : start + 4096] += centres[homes[start : start + 4096]]
    return units(vectors)


def drives(random, count, dimensions, length=400, step=0.01):
    """Random walks, whose frames are up to twice `step` apart, in order."""
    vectors = directions(random, count, dimensions)
    strides = np.sqrt(2 * step * random.uniform(0.05, 2, count))
    for row in range(count):
        if row % length:
            moved = vectors[row - 1] + strides[row] * vectors[row]
            vectors[row] = moved / np.sqrt(moved @ moved)
    return vectors


def scipy_clusters(vectors, threshold):
    """Numbered as ours are."""
    if len(vectors) < 2:
        return np.zeros(len(vectors), int)
    labels = fcluster(linkage(vectors, "average", "cosine"), threshold, "distance")
    _, first_rows, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.unique(first_rows[inverse], return_inverse=True)[1]
