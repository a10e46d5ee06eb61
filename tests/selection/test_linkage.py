from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import linkage

from fuselabel.errors import InputError
from fuselabel.selection import cluster
from fuselabel.selection.linkage import CPU, Device
from fuselabel.selection.linkage.clusters import Clusters
from fuselabel.selection.linkage.screen import make_screen
from fuselabel.selection.linkage.wholes import merge_if_whole
from tests.selection.shapes import blobs, directions, drives, scipy_clusters, units

SHAPES = [
    lambda random, count, width: blobs(random, count, width, 5),
    lambda random, count, width: blobs(random, count, width, 40),
    lambda random, count, width: blobs(random, count, width, count),
    lambda random, count, width: drives(random, count, width, 20),
    lambda random, count, width: drives(random, count, width, count),
    directions,
    # Neighbours that float32 cannot tell apart.
    lambda random, count, width: blobs(random, count, width, count, (1e-5, 2e-5)),
    lambda random, count, width: drives(random, count, width, count, 1e-6),
]
seeds = st.integers(0, 2**32)


def shrunk(device, random):
    """So that a few hundred rows take every path that a million do."""
    sides = {
        "tile": [24, 50, 1024],
        "window": [8, 32],
        "wide_window": [16, 64],
        "shortlist": [1, 3, 8],
        "batch": [100, 1 << 20],
    }
    return replace(device, **{name: int(random.choice(some)) for name, some in sides.items()})


def check_against_scipy(seed, device):
    random = np.random.default_rng(seed)
    count, width = random.integers(2, 300), random.choice([3, 8, 64, 160])
    vectors = SHAPES[random.integers(len(SHAPES))](random, count, width)
    vectors *= random.uniform(0.1, 10, (count, 1))
    if random.random() < 0.3:
        vectors = vectors[random.integers(count, size=count)]
    # Just beside one of SciPy's merges, much closer than float32 resolves.
    heights = linkage(vectors, "average", "cosine")[:, 2]
    threshold = float(np.clip(random.choice(heights) + random.choice([-1e-10, 1e-10]), 1e-10, 2))

    found = cluster(vectors, threshold, shrunk(device, random))

    np.testing.assert_array_equal(found, scipy_clusters(vectors, threshold))


@settings(derandomize=True, deadline=None, max_examples=100)
@given(seeds)
def test_the_partition_is_scipys(seed):
    check_against_scipy(seed, CPU)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(seeds)
def test_the_partition_is_scipys_on_torch_from_half_precision_up(seed):
    check_against_scipy(seed, Device.gpu(pytest.importorskip("torch"), "cpu"))


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_the_partition_is_scipys_with_full_sized_windows(shape):
    vectors = shape(np.random.default_rng(0), 7000, 128)
    threshold = np.quantile(linkage(vectors, "average", "cosine")[:, 2], 0.9) + 1e-10
    np.testing.assert_array_equal(cluster(vectors, threshold), scipy_clusters(vectors, threshold))


def can_come_of_average_linkage(vectors, threshold, labels):
    """Whether some way of breaking ties, always merging a closest pair, ends at `labels`."""
    similarities = units(vectors.astype(float)) @ units(vectors.astype(float)).T
    seen = set()

    def search(groups):
        if groups in seen:
            return False
        seen.add(groups)
        pairs = {
            (a, b): similarities[np.ix_(list(a), list(b))].mean()
            for a, b in product(groups, repeat=2)
            if min(a) < min(b)
        }
        best = max(pairs.values(), default=-2)
        if best < 1 - threshold - 1e-9:
            return len(groups) == len(set(labels))
        return any(
            search(groups - {a, b} | {a | b})
            for (a, b), similarity in pairs.items()
            if similarity > best - 1e-9 and labels[min(a)] == labels[min(b)]
        )

    return search(frozenset(frozenset([row]) for row in range(len(vectors))))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(seeds)
def test_ties_are_broken_as_average_linkage_may_break_them(seed):
    random = np.random.default_rng(seed)
    corners = np.array(list(product([-1, 0, 1], repeat=3)))
    vectors = random.choice(corners[corners.any(axis=1)], 10)
    threshold = random.choice([0.2, 0.3, 0.5, 0.7, 1])
    device = replace(shrunk(CPU, random), tile=4, window=4, wide_window=4)

    assert can_come_of_average_linkage(vectors, threshold, cluster(vectors, threshold, device))


def test_a_tie_that_changes_scipys_answer_gives_one_of_its_answers():
    angles = np.array([0, 0.4, 0.8])
    vectors = np.column_stack([np.cos(angles), np.sin(angles)])
    assert cluster(vectors, 0.1).tolist() in ([0, 0, 1], [0, 1, 1])
    assert not can_come_of_average_linkage(vectors, 0.1, [0, 0, 0])
    assert not can_come_of_average_linkage(vectors, 0.1, [0, 1, 2])


def test_evenly_spaced_rows_that_tie_everywhere_are_finished():
    angles = np.arange(600) * 2 * np.pi / 600
    vectors = np.column_stack([np.cos(angles), np.sin(angles)])
    # Neighbours are within it, and the mean of a pair and its neighbour is not.
    threshold = 1.5 * (1 - np.cos(angles[1]))

    labels = cluster(vectors, threshold)

    lone = np.bincount(labels)[labels] == 1
    assert np.bincount(labels).max() == 2
    assert not (lone & np.roll(lone, 1)).any()


def test_copies_and_multiples_are_together_at_a_threshold_of_zero():
    originals = directions(np.random.default_rng(0), 5, 64).astype(float)
    vectors = np.concatenate([np.tile(originals, (2000, 1)), 3 * originals])
    np.testing.assert_array_equal(cluster(vectors, 0), np.tile(np.arange(5), 2001))


def test_a_distance_equal_to_the_threshold_merges():
    assert cluster(np.eye(3), 1).tolist() == [0, 0, 0]
    assert cluster(np.eye(3), 1 - 1e-9).tolist() == [0, 1, 2]


@pytest.mark.parametrize("threshold", [0.01, 0.03, 0.06])
def test_the_screen_never_understates_a_similarity_or_changes_the_partition(threshold):
    random, device = np.random.default_rng(0), replace(CPU, tile=80)
    vectors = random.permutation(drives(random, 800, 256, 4))

    screen = make_screen(Clusters(vectors, threshold, device), np.arange(800))

    assert screen.shape[1] <= 128
    assert (screen @ screen.T >= vectors @ vectors.T - 1e-6).all()
    np.testing.assert_array_equal(
        cluster(vectors, threshold, device), scipy_clusters(vectors, threshold)
    )


@pytest.mark.parametrize("count", [0, 1])
def test_too_few_rows_to_merge(count):
    assert cluster(np.ones((count, 4)), 0.1).tolist() == [0] * count


@pytest.mark.parametrize("threshold", [-0.1, 2.1, float("nan")])
def test_a_threshold_that_is_no_cosine_distance_is_refused(threshold):
    with pytest.raises(InputError, match="from 0 to 2"):
        cluster(np.eye(3), threshold)


@pytest.mark.parametrize("seed", range(20))
def test_a_component_is_merged_whole_only_past_scipys_last_merge(seed):
    random = np.random.default_rng(seed)
    vectors = SHAPES[seed % len(SHAPES)](random, 80, 16)
    last_merge = linkage(vectors, "average", "cosine")[-1, 2]

    def is_whole(threshold):
        return merge_if_whole(Clusters(vectors, threshold, CPU), np.arange(len(vectors)))

    assert not is_whole(last_merge - 1e-10)
    assert is_whole(3 * last_merge)
