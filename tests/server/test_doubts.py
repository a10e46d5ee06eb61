import pytest

from fuselabel.server.review.doubts import BOXES_AT_ONCE, Opinion, list_doubts

BOX = [0.0, 0.0, 100.0, 100.0]
CUBOID = [0.0, 0.0, 0.0, 4.0, 2.0, 1.5, 0.0]


def proposed(box=BOX, confidence=0.98):
    evidence = {"flags": [], "confidence": confidence, "alternatives": [], "sources": []}
    return {"id": "fused", "class_id": 0, "box": box, **evidence}


def stored(name, box, origin="drawn", **fields):
    entry = {"id": name, "class_id": 0, "box": box, "origin": origin}
    return entry | {"ignore": False, "confirmed": False} | fields


def reasons(objects, shown, was_seen=True):
    return [doubt["reason"] for doubt in list_doubts(objects, Opinion(shown, [], was_seen))]


def test_only_a_confident_bank_disputes():
    assert reasons([], [proposed()]) == ["deleted"]
    assert reasons([], [proposed()], was_seen=False) == ["missing"]
    assert reasons([], [proposed(confidence=0.3)]) == []


def test_a_box_that_is_redrawn_or_ignored_is_not_deleted():
    assert reasons([stored("new", [1, 1, 99, 99])], [proposed()]) == []
    assert reasons([stored("new", BOX, ignore=True, class_id=None)], [proposed()]) == []


@pytest.mark.parametrize(
    ("box", "near", "far"),
    [(BOX, [2, 0, 102, 100], [50, 0, 150, 100]), (CUBOID, [0.1, *CUBOID[1:]], [3, *CUBOID[1:]])],
)
def test_a_nudge_is_no_doubt_but_a_drag_is(box, near, far):
    assert reasons([stored("fused", near, "moved")], [proposed(box)]) == []
    assert reasons([stored("fused", far, "moved")], [proposed(box)]) == ["displaced"]


def test_one_copy_among_many_boxes_is_named_once():
    crowd = [stored(str(i), [10 * i, 0, 10 * i + 9, 9]) for i in range(2 * BOXES_AT_ONCE)]
    doubts = list_doubts([*crowd, crowd[3] | {"id": "copy"}], Opinion([], [], was_seen=False))
    assert [(doubt["reason"], doubt["object_id"]) for doubt in doubts] == [("duplicate", "copy")]
