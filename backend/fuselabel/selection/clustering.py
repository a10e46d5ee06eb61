"""Average linkage on cosine distance, cut at a threshold."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from fuselabel.selection.vectors import Indices, Vectors, lengths


def cluster(vectors: Vectors, threshold: float) -> Indices:
    """Each row's cluster. Clusters are numbered from 0, in the order of their first rows."""
    lengths(vectors)
    if len(vectors) < 2:
        return np.zeros(len(vectors), np.int64)
    labels = fcluster(linkage(vectors, "average", "cosine"), threshold, "distance")
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.unique(first[inverse], return_inverse=True)[1]
