import numpy as np
import pytest
from scipy.spatial import KDTree

from fuselabel import selection
from fuselabel.selection.layout import lay_out
from tests.selection.shapes import blobs, drives


def test_clusters_stand_apart():
    vectors = blobs(np.random.default_rng(0), 2100, 96, 100)
    labels = selection.cluster(vectors, 0.5)

    points = lay_out(vectors)

    assert (labels[KDTree(points).query(points, 20)[1]] == labels[:, None]).all()


def test_consecutive_frames_stay_together_on_the_same_map_each_time():
    vectors = drives(np.random.default_rng(0), 600, 96, 100)
    points = lay_out(vectors)
    nearest = KDTree(points).query(points, 2)[1][:, 1]
    assert np.mean(abs(nearest - np.arange(600)) <= 5) > 0.95
    np.testing.assert_array_equal(points, lay_out(vectors))


@pytest.mark.parametrize(
    "vectors", [np.ones((0, 4)), np.ones((1, 4)), np.eye(2), np.ones((700, 4)), np.ones((5, 1))]
)
def test_tiny_and_uniform_pools_fit_the_unit_square(vectors):
    points = lay_out(vectors)
    assert points.shape == (len(vectors), 2)
    assert ((points >= 0) & (points <= 1)).all()
