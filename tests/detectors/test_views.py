import numpy as np
import pytest

from fuselabel_workers.detectors import Found, LoadError, load_detector
from fuselabel_workers.detectors.class_names import ClassNames
from tests.detectors.support import detect_sideways_file
from tests.detectors.toys import painted

PATCHES = "python:tests.detectors.toys:Patches"
CORNER, ON_THE_SEAMS, WIDE = [0, 0, 60, 40], [470, 280, 530, 330], [100, 500, 900, 560]


@pytest.mark.parametrize(
    "view",
    ["", "@mirror", "@scale=0.5", "@tiles=2", "@tiles=5", "@mirror@scale=0.75@tiles=3"],
)
def test_every_view_gives_each_object_once_where_it_is(view):
    image = painted(1001, 603, (0, CORNER), (1, ON_THE_SEAMS), (2, WIDE))
    found = detect_sideways_file(load_detector(PATCHES + view), image)
    found = found[np.argsort(found.labels)]
    assert found.labels.tolist() == found.distributions.argmax(axis=1).tolist() == [0, 1, 2]
    np.testing.assert_allclose(
        found.boxes, [CORNER, ON_THE_SEAMS, WIDE], atol=2 * ("scale" in view)
    )


def test_tiles_find_what_is_too_small_for_the_whole_image():
    small = [[x, y, x + 10, y + 10] for x in range(0, 990, 47) for y in range(0, 590, 53)]
    image = painted(1000, 600, *((0, box) for box in small))
    assert len(load_detector(PATCHES).detect([image])[0]) == 0
    [found] = load_detector(PATCHES + "@tiles=3").detect([image])
    assert sorted(found.boxes.tolist()) == small


@pytest.mark.parametrize("size", [(1, 1), (3, 500), (500, 2)])
def test_tiny_and_thin_images_pass_through_every_view(size):
    [found] = load_detector(PATCHES + "@mirror@scale=0.25@tiles=8").detect([painted(*size)])
    assert found.boxes.shape == (0, 4)
    assert found.distributions.shape == (0, 3)


def test_a_model_of_one_size_cannot_scale_up():
    with pytest.raises(LoadError, match="@tiles"):
        load_detector(PATCHES + "@scale=1.5")


def test_placeholders_are_dropped_and_repeated_names_merged():
    names = ClassNames(["N/A", "car", "bus", None, "car"])
    scores = [[0.9, 0, 0, 0, 0], [0, 0.2, 0.1, 0, 0.7], [0, 0.3, 0.6, 0, 0]]
    found = names.translate(Found(np.ones((3, 4)), [0, 4, 2], [0.9, 0.7, 0.6], scores))
    assert names.classes == ["car", "bus"]
    assert found.labels.tolist() == [0, 1]
    np.testing.assert_allclose(found.distributions, [[0.7, 0.1], [0.3, 0.6]])
