from pathlib import Path

import numpy as np
import pytest

from benchmarks.selection_quality import fused_pool, rare_objects
from fuselabel import selection
from fuselabel.errors import InputError
from fuselabel.formats.replay_set import read_replay_set
from fuselabel.selection import Images, Objects, Pool, mix
from tests.selection.shapes import blobs, directions, drives, units

DATA = Path(__file__).parents[3] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the shared data sets are absent")


def pool_of(vectors=None, items=None, taken=(), count=None, **known):
    images = None
    if vectors is not None:
        images = Images(vectors, np.arange(len(vectors)) if items is None else np.array(items))
    mask = np.isin(np.arange(count or images.items.max() + 1), taken)
    return Pool(mask, images, **known)


def boxes(labels_by_item):
    items = np.repeat(np.arange(len(labels_by_item)), [len(some) for some in labels_by_item])
    labels = np.array([label for some in labels_by_item for label in some], int)
    return Objects(items, labels, np.ones(len(items)))


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("name", ["random", "open", "closed", "mixed"])
def test_every_strategy_keeps_to_the_budget_the_seed_and_what_is_free(name, random):
    vectors = blobs(random, 120, 16, 4)
    pool = pool_of(vectors, np.arange(120) // 3, taken=range(10))
    clusters, texts = selection.cluster(vectors, 0.1), directions(random, 3, 16)
    pick = {
        "random": lambda *rest: selection.pick_random(pool, *rest),
        "open": lambda *rest: selection.pick_open_world(pool, clusters, *rest),
        "closed": lambda *rest: selection.pick_closed_world(pool, texts, 0.1, *rest),
        "mixed": lambda *rest: selection.pick_mixed(pool, *rest),
    }[name]

    assert len(set(pick(7, 1))) == 7
    assert pick(7, 1).tolist() == pick(7, 1).tolist()
    assert sorted(pick(1000, 2)) == list(range(10, 40))
    assert pick(0, 1).tolist() == []


def test_exploring_takes_lone_images_then_one_of_each_pair_then_the_rest():
    clusters = np.array([0, 0, 0, 1, 1, 2, 3, 3, 4])
    orders = set()
    for seed in range(10):
        picks = selection.pick_open_world(pool_of(np.eye(9)), clusters, 9, seed)
        picked = clusters[picks].tolist()
        assert [set(picked[i : i + 2]) for i in (0, 2, 4, 6)] == [{2, 4}, {1, 3}, {1, 3}, {0}]
        orders.add(tuple(picks))
    assert len(orders) > 5


def test_a_lone_image_brings_its_scene_unless_that_is_taken():
    clusters, scenes = np.array([0, 0, 0, 1, 2, 3, 0]), [0, 0, 1, 1, 1, 2, 3]
    picks = selection.pick_open_world(pool_of(np.eye(7), scenes, taken=[2]), clusters, 2, 0)
    assert picks[0] == 1
    assert picks[1] in (0, 3)


def test_mining_takes_equally_from_each_class_that_is_not_left_out(random):
    texts, classes = np.eye(8)[:4], np.repeat([0, 1, 2, 3], [60, 20, 20, 2])
    pool = pool_of(texts[classes] + 0.3 * directions(random, 102, 8))
    picks = selection.pick_closed_world(pool, texts, 0.05, 14, 0, leave_out=[0])
    assert np.bincount(classes[picks]).tolist() == [0, 6, 6, 2]


def test_a_second_class_finds_images_that_a_common_class_absorbs():
    texts = np.eye(3)
    pool = pool_of(np.array([[1, 0.5, 0], [1, 0, 0.5]]))
    mine = selection.pick_closed_world
    assert mine(pool, texts, 0.1, 2, 0, leave_out=[0, 2]).tolist() == []
    assert mine(pool, texts, 0.1, 2, 0, leave_out=[0, 2], classes_per_image=2).tolist() == [0]


def test_the_published_strategies_say_that_they_need_embeddings():
    with pytest.raises(InputError, match="needs embeddings"):
        selection.pick_closed_world(pool_of(count=3), np.eye(2), 0.1, 1, 0)


def test_the_default_is_random_when_nothing_is_known():
    pool = pool_of(count=50, objects=boxes([]), uncertainty=np.full(50, np.nan))
    assert pool.signals == []
    assert len({tuple(selection.pick_mixed(pool, 5, seed)) for seed in range(5)}) == 5


def test_the_default_puts_rare_classes_before_doubt_and_doubt_before_crowds():
    objects = boxes([[0] * 9, [0, 1], [0, 2], [0, 1], *[[0, 1]] * 20])
    pool = pool_of(count=24, objects=objects, uncertainty=np.eye(24)[3])
    assert pool.signals == ["rare_classes", "uncertainty"]
    assert selection.pick_mixed(pool, 2, 0).tolist() == [2, 3]


def test_the_default_passes_over_copies_of_what_is_taken_or_picked():
    vectors = np.eye(4)[[0, 0, 1, 1, 2, 3]]
    pool = pool_of(vectors, taken=[0], objects=boxes([[1], [1], [1], [1], [0] * 9, [0] * 9]))
    first, *others = selection.pick_mixed(pool, 3, 0)
    assert first in (2, 3)
    assert sorted(others) == [4, 5]


def test_frames_without_embeddings_keep_their_place():
    pool = pool_of(np.eye(3), count=5, objects=boxes([[0] * 5] * 4 + [[1]]))
    assert selection.pick_mixed(pool, 2, 0)[0] == 4


@pytest.mark.parametrize("images_per_item", [1, 3])
def test_novelty_is_farthest_first(random, monkeypatch, images_per_item):
    monkeypatch.setattr(mix, "CANDIDATES", 16)
    vectors, items = directions(random, 300, 6), np.arange(300) // images_per_item
    distances, expected = 1 - vectors @ vectors.T, [0, 1]
    for _ in range(40):
        expected.append(items[distances[np.isin(items, expected)].min(axis=0).argmax()])

    picks = selection.pick_mixed(pool_of(vectors, items, taken=[0, 1]), 40, 0)

    assert picks.tolist() == expected[2:]


def test_the_threshold_follows_the_models_scale(random):
    vectors = drives(random, 400, 64, 20)
    # As CLIP's do, these all lean one way, which shrinks every distance tenfold.
    narrow = units(np.hstack([vectors, np.full((400, 1), 3)]))
    wide_threshold, narrow_threshold = map(selection.suggest_threshold, (vectors, narrow))
    assert narrow_threshold == pytest.approx(wide_threshold / 10, rel=0.01)
    assert selection.cluster(narrow, narrow_threshold).tolist() == (np.arange(400) // 20).tolist()


def test_the_threshold_leaves_unrelated_images_some_company(random):
    vectors = directions(random, 200, 64)
    sizes = np.bincount(selection.cluster(vectors, selection.suggest_threshold(vectors)))
    assert 50 < np.count_nonzero(sizes == 1) < 150


def test_near_duplicates_are_grouped_the_largest_group_first(random):
    vectors = directions(random, 30, 64)[[*range(30), 7, 3, 7]]
    groups = selection.near_duplicates(vectors + 0.05 * directions(random, 33, 64))
    assert [group.tolist() for group in groups] == [[7, 30, 32], [3, 31]]


@needs_data
def test_real_images_go_to_their_own_captions():
    images, captions = np.load(DATA / "embeddings/coco-captions/features_clip.npy")
    own = np.arange(500)

    best = selection.classify(images, captions, 5)

    assert np.mean(best[:, 0] == own) == pytest.approx(0.552, abs=0.03)
    assert np.mean((best == own[:, None]).any(axis=1)) > 0.8


@needs_data
def test_mining_on_real_vectors_takes_one_image_for_each_text():
    images, captions = np.load(DATA / "embeddings/coco-captions/features_clip.npy")
    picks = selection.pick_closed_world(pool_of(images), captions[:12], 0.125, 10, 0, [0, 1])
    assert sorted(selection.classify(images[picks], captions[:12])[:, 0]) == list(range(2, 12))


@needs_data
@pytest.mark.parametrize(
    "name",
    ["coco-500", *(pytest.param(n, marks=pytest.mark.slow) for n in ("voc2007", "kitti-lidar"))],
)
def test_a_tenth_by_default_holds_three_times_randoms_rare_objects(name):
    data = read_replay_set(DATA / "replay" / name)
    rare, budget = rare_objects(data), len(data.frames) // 10
    assert rare[selection.pick_mixed(fused_pool(data), budget, 0)].mean() >= 3 * rare.mean()
