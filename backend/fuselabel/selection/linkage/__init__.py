"""Exact average linkage on cosine distance, without a matrix of all pairs.

The mean similarity of two clusters is the dot product of their mean unit vectors, so a merged
cluster is never more similar to a third than the closer of its parts was. Hence two clusters that
are each other's nearest can merge at once, in any order, and one whose nearest is past the
threshold is finished.

Products in low precision only choose small windows of clusters, and bound each one's similarity to
all outside its window. Every merge is decided in float64, inside a window, against those bounds.
"""

from fuselabel.selection.linkage.device import CPU, Device
from fuselabel.selection.linkage.passes import cluster

__all__ = ["CPU", "Device", "cluster"]
