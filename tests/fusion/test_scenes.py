"""What a correction does to the next frames of its scene."""

from dataclasses import replace

import numpy as np
import pytest

from fuselabel.fusion import (
    FRAMES_BEFORE,
    NO_TRACK,
    Bank,
    Correction,
    Counts,
    Flag,
    Frame,
    FusionSettings,
    Model,
    Neighbour,
    fit,
    link_tracks,
    propose,
    tally,
)
from fuselabel.geometry import iou
from fuselabel.geometry.cameras import move_cuboids
from fuselabel.replay.annotator import total
from fuselabel.replay.baselines import copy_last
from fuselabel.replay.report import identity_switches
from fuselabel.replay.runner import simulate
from tests.fusion.builders import (
    BOX,
    CAR,
    CLASSES,
    SIZE,
    TRUCK,
    VAN,
    bank_of,
    correction,
    detections,
    examples_in_scenes,
    traffic,
)

LEARNED, VOTE = FusionSettings(), FusionSettings(method="vote")
BANK, NO_BANK = bank_of(3), Bank((), CLASSES)
CUBOID = [20.0, 5.0, 0.0, 4.0, 2.0, 1.5, 0.0]
both_methods = pytest.mark.parametrize("settings", [LEARNED, VOTE], ids=["learned", "vote"])


def moved(box, x, y=0):
    return np.add(box, [x, y, x, y] if len(box) == 4 else [x, y, 0, 0, 0, 0, 0])


def seen(*boxes, score=0.95):
    """Every detector calls each box a car."""
    return {d: detections(*[(box, CAR, score) for box in boxes]) for d in BANK.ids}


def checked(*rows, ignored=()):
    """Boxes that a person placed, as tracks 0, 1 and so on."""
    return replace(correction(*rows, ignored=ignored), tracks=np.arange(len(rows)))


def fuse(found, *neighbours, bank=BANK, settings=LEARNED, size=SIZE, model=None):
    return propose(Frame(found, size, neighbours), bank, Counts(), model, settings)


def accept_all(outputs, corrections, bank=BANK, settings=LEARNED, size=SIZE):
    """Each later frame's proposal, when every box shown after the given corrections is accepted."""
    corrections, proposals = dict(enumerate(corrections)), []
    for index in range(len(corrections), len(outputs)):
        neighbours = [
            Neighbour(found, corrections.get(other), other - index)
            for other, found in enumerate(outputs)
            if 0 < abs(other - index) <= FRAMES_BEFORE
        ]
        fused = fuse(outputs[index], *neighbours, bank=bank, settings=settings, size=size)
        boxes, shown = fused.boxes[fused.shown], fused.shown
        corrections[index] = Correction(
            boxes, fused.labels[shown], ~shown[shown], boxes[:0], fused.tracks[shown]
        )
        proposals.append(fused)
    return proposals


@both_methods
def test_a_relabelled_object_keeps_its_class_and_track(settings):
    outputs = [seen(moved(BOX, 15 * i)) for i in range(12)]
    for fused in accept_all(outputs, [checked((BOX, TRUCK))], settings=settings):
        assert (fused.labels.tolist(), fused.tracks.tolist()) == ([TRUCK], [0])
        assert fused.shown.tolist() == fused.carried.tolist() == [True]
        assert fused.alternatives[0, 0] == CAR


@both_methods
@pytest.mark.parametrize("bank", [BANK, NO_BANK], ids=["blind detectors", "no detector"])
def test_a_drawn_object_is_followed(settings, bank):
    outputs = [seen() if bank.detectors else {} for _ in range(10)]
    drawn = [checked((moved(BOX, 20 * i), VAN)) for i in range(3)]
    for index, fused in enumerate(accept_all(outputs, drawn, bank, settings), 3):
        assert fused.labels[fused.shown].tolist() == [VAN]
        assert iou(fused.boxes, [moved(BOX, 20 * index)])[0, 0] > 0.8
        assert (fused.members < 0).all()


def test_an_object_that_leaves_the_image_is_dropped():
    drawn = [checked((moved(BOX, 600 + 60 * i), VAN)) for i in range(3)]
    proposals = accept_all([{} for _ in range(12)], drawn, NO_BANK)
    assert all((fused.boxes <= SIZE[0]).all() for fused in proposals)
    assert [len(proposals[0]), len(proposals[-1])] == [1, 0]


@both_methods
def test_a_deleted_false_alarm_stays_away_but_is_offered(settings):
    outputs = [seen(moved(BOX, 10 * i), moved(BOX, 500), score=0.99) for i in range(15)]
    for fused in accept_all(outputs, [checked((moved(BOX, 500), CAR))], settings=settings):
        assert fused.tracks[fused.shown].tolist() == [0]
        assert len(fused) == 2


def test_a_deleted_false_alarm_stays_away_when_it_flickers():
    outputs = [seen(BOX, score=0.99) if i % 3 == 0 else seen() for i in range(13)]
    assert not any(fused.shown.any() for fused in accept_all(outputs, [checked()]))


@both_methods
def test_a_new_object_is_shown_without_a_track(settings):
    later = seen(BOX, moved(BOX, 500))
    before = Neighbour(seen(BOX), checked((BOX, CAR)), -1)
    fused = fuse(later, before, Neighbour(later, None, 1), settings=settings)
    assert sorted(fused.tracks[fused.shown]) == [NO_TRACK, 0]
    assert fused.carried.sum() == 1


def test_later_frames_tell_an_object_from_a_flicker():
    def confidence(later):
        after = [Neighbour(later, None, gap) for gap in (1, 2, 3)]
        return fuse(seen(BOX, score=0.6), Neighbour(seen(), checked(), -1), *after).confidence.sum()

    assert confidence(seen(BOX)) > 1.5 * confidence(seen())


def test_an_ignore_region_is_not_held_against_what_was_in_it():
    def shown(*ignored):
        return fuse(seen(BOX), Neighbour(seen(BOX), checked(ignored=ignored), -1)).shown.tolist()

    assert (shown(), shown(BOX)) == ([False], [True])


def test_a_cuboid_keeps_one_size_and_its_corrected_heading():
    random = np.random.default_rng(0)
    noise = random.normal(0, [0.05, 0.05, 0.05, 0.3, 0.1, 0.1, 0.03], (15, 7))
    outputs = [seen(moved(CUBOID, -i) + noise[i]) for i in range(15)]
    corrected = [20.0, 5.0, 0.0, 4.5, 1.9, 1.6, np.pi]
    for fused in accept_all(outputs, [checked((corrected, CAR))], size=None):
        assert fused.boxes[0, 3:6].tolist() == corrected[3:6]
        assert np.cos(fused.boxes[0, 6]) < -0.99
        assert not fused.flags[0] & Flag.HEADING


@both_methods
def test_detections_that_turn_against_a_track_raise_the_heading_flag(settings):
    before = Neighbour(seen(CUBOID), checked((CUBOID, CAR)), -1)
    fused = fuse(seen([*CUBOID[:6], np.pi]), before, size=None, settings=settings)
    assert fused.flags[0] & Flag.HEADING
    assert fused.boxes[0, 6] == pytest.approx(0)


@pytest.mark.parametrize("noise", [None, 0, 1.5])
def test_accepted_boxes_do_not_drift_back_to_the_detectors(noise):
    random, placed = np.random.default_rng(0), [100.0, 100.0, 200.0, 230.0]
    outputs = [seen() if noise is None else seen(random.normal(BOX, noise)) for _ in range(100)]
    for fused in accept_all(outputs, [checked((placed, CAR))]):
        assert fused.boxes[0] == pytest.approx(placed, abs=4 if noise else 0.01)


def test_one_fix_overrules_the_boxes_accepted_before_it():
    accepted, placed = replace(checked((BOX, CAR)), measured=[False]), moved(BOX, 20)
    corrections = [accepted] * 4 + [checked((placed, CAR))]
    for fused in accept_all([seen(BOX) for _ in range(15)], corrections):
        assert fused.boxes[0] == pytest.approx(placed, abs=0.01)


def test_ego_poses_keep_a_parked_object_in_its_place():
    def pose(ahead, turn):
        cos, sin = np.cos(turn), np.sin(turn)
        return np.array(
            [[cos, -sin, 0, 4e5 + ahead], [sin, cos, 0, 5e6], [0, 0, 1, 0], [0, 0, 0, 1]]
        )

    poses, parked = [pose(0, 0), pose(2, 0.05), pose(9, 0.4)], np.array([moved(CUBOID, 4e5, 5e6)])
    boxes = [move_cuboids(np.linalg.inv(one), parked)[0] for one in poses]
    before = [
        Neighbour({}, checked((boxes[i], CAR)), i - 2, None, np.linalg.inv(poses[2]) @ poses[i])
        for i in range(2)
    ]
    fused = fuse({}, *before, bank=NO_BANK, size=None)
    assert fused.boxes[fused.shown][0] == pytest.approx(boxes[2], abs=1e-3)


def test_a_drawn_object_takes_the_motion_that_detected_ones_share():
    others = [moved(BOX, x, y) for x, y in [(200, 0), (450, 300), (100, 600), (650, 150)]]
    before = Neighbour(seen(*others), checked((BOX, VAN), *[(box, CAR) for box in others]), -1)
    fused = fuse(seen(*[moved(box, 120, 30) for box in others]), before)
    assert sorted(fused.tracks[fused.shown]) == list(range(5))
    assert fused.boxes[fused.tracks == 0][0] == pytest.approx(moved(BOX, 120, 30), abs=2)


@pytest.mark.parametrize(
    ("gaps", "seconds", "ahead"),
    [((-2, -1), None, 20), ((-30, -15), None, 20), ((-4, -3), None, 60), ((-2, -1), (-3, -2), 40)],
)
def test_motion_follows_the_frames_indexes_or_else_their_times(gaps, seconds, ahead):
    before = [
        Neighbour({}, checked((moved(BOX, 20 * i), CAR)), gaps[i], seconds and seconds[i])
        for i in range(2)
    ]
    fused = fuse({}, *before, bank=NO_BANK)
    assert fused.boxes[0] == pytest.approx(moved(BOX, 20 + ahead), abs=4)


@pytest.mark.parametrize("gap", [-3, 1, 3])
def test_corrections_reach_across_unchecked_frames_and_backwards(gap):
    neighbours = [
        Neighbour(seen(box), checked((box, TRUCK)) if other == gap else None, other)
        for other in (-3, -2, -1, 1, 2, 3)
        for box in [moved(BOX, 25 * other)]
    ]
    fused = fuse(seen(BOX), *neighbours)
    assert (fused.labels[fused.shown].tolist(), fused.tracks[0]) == ([TRUCK], 0)


def test_without_a_checked_neighbour_a_frame_is_fused_alone():
    alone, among = fuse(seen(BOX)), fuse(seen(BOX), Neighbour(seen(), None, 1))
    assert np.array_equal(alone.confidence, among.confidence)


def test_objects_stored_without_tracks_are_carried_once():
    before = [Neighbour(seen(), correction((BOX, VAN)), gap) for gap in (-2, -1)]
    fused = fuse(seen(), *before)
    assert (fused.tracks.tolist(), fused.carried.tolist()) == ([NO_TRACK], [True])


def test_an_archived_class_is_not_carried():
    before = Neighbour(seen(), checked((BOX, VAN)), -1)
    assert len(fuse(seen(), before, bank=bank_of(3, (CAR, TRUCK)))) == 0


def test_a_frame_on_which_no_detector_ran_keeps_its_objects():
    before = [Neighbour(seen(BOX), checked((BOX, CAR)), gap) for gap in (-2, -1)]
    assert fuse({}, *before).confidence[0] > fuse(seen(), *before).confidence[0]


@both_methods
@pytest.mark.parametrize("box", [[5.0, 5, 5, 5], [0.0] * 7])
def test_empty_frames_and_boxes_without_size_are_ordinary(settings, box):
    size, nothing = SIZE if len(box) == 4 else None, np.empty((0, len(box)))
    empty = Neighbour({}, Correction(nothing, [], [], nothing), -1)
    assert len(fuse({}, empty, settings=settings, size=size)) == 0
    before = [Neighbour(seen(box), checked((box, CAR)), gap) for gap in (-2, -1)]
    fused = fuse(seen(box), *before, settings=settings, size=size)
    assert np.isfinite(fused.boxes).all()
    assert np.isfinite(fused.confidence).all()


@pytest.mark.parametrize("side", [-1, 1])
def test_drawn_objects_join_the_tracks_that_nothing_else_continues(side):
    near = [
        Neighbour({}, checked((moved(BOX, 60 * gap), CAR), (moved(BOX, 0, 400), CAR)), gap)
        for gap in (side, 2 * side)
    ]
    now = correction((moved(BOX, 700, 700), CAR), (BOX, CAR), *[(moved(BOX, 0, 400), CAR)] * 2)
    now = replace(now, tracks=[NO_TRACK, NO_TRACK, NO_TRACK, 1])
    assert link_tracks(Frame({}, SIZE, tuple(near)), now).tolist() == [NO_TRACK, 0, NO_TRACK, 1]


@pytest.mark.parametrize(("cuboids", "speed"), [(False, 1), (True, 5)])
def test_a_scene_leaves_far_less_work_than_lone_frames_or_copying(cuboids, speed):
    data, order = traffic(cuboids=cuboids, speed=speed), range(60)
    steps = list(simulate(data, order, LEARNED, in_scenes=True))
    others = simulate(data, order, LEARNED), copy_last(data, order)
    least = min(total(step.outcome for step in run).effort for run in others)
    assert total(step.outcome for step in steps).effort < 0.6 * least
    switches, links = identity_switches(data, steps)
    assert switches < 0.03 * links


def test_the_worth_of_carrying_is_learned_and_stored():
    """Here whatever a person draws is gone by the next frame."""
    data = traffic()
    flashes = [moved(BOX, x, 750) for x in np.random.default_rng(0).uniform(0, 800, 60)]
    truths = [
        truth._replace(boxes=np.vstack([truth.boxes, flash]), labels=np.append(truth.labels, TRUCK))
        for truth, flash in zip(data.truths, flashes, strict=True)
    ]
    *examples, (frame, _) = examples_in_scenes(replace(data, truths=truths))
    counts = Counts()
    for example in examples:
        counts.add(tally(*example, data.bank))
    model = Model.from_bytes(fit(examples, data.bank, LEARNED).to_bytes())
    before, after = (propose(frame, data.bank, counts, one, LEARNED) for one in (None, model))
    assert TRUCK in before.labels[before.shown]
    assert TRUCK not in after.labels[after.shown]
    assert after.shown.sum() >= len(data.truths[-1].boxes) - 1


def test_a_fit_does_not_read_the_corrections_of_later_frames():
    data = traffic(frames=20)
    first_met = examples_in_scenes(data)
    done = {id(frame.detections): answer for frame, answer in first_met}

    def finished(frame):
        near = [replace(one, correction=done[id(one.detections)]) for one in frame.neighbours]
        return replace(frame, neighbours=tuple(near))

    stored = [(finished(frame), answer) for frame, answer in first_met]
    a, b = (fit(examples, data.bank, LEARNED) for examples in (first_met, stored))
    assert a.scene_predictors is not None
    assert a.to_bytes() == b.to_bytes()


@both_methods
def test_unrelated_frames_filed_as_a_scene_are_fused_alone(settings):
    random, neighbours = np.random.default_rng(0), []
    for gap in (-5, -4, -3, -2, -1, 1, 2, 3):
        corners = random.uniform(0, 700, (4, 2))
        boxes = np.hstack([corners, corners + 300 * 0.3 ** (gap % 3)])
        answer = correction(*[(box, VAN) for box in boxes]) if gap < 0 else None
        neighbours.append(Neighbour(seen(*boxes), answer, gap))
    alone, among = (fuse(seen(BOX), *near, settings=settings) for near in ([], neighbours))
    assert np.array_equal(alone.confidence, among.confidence)


def test_one_correction_of_an_undetected_box_does_not_start_it_swinging():
    def accepted(box):
        return replace(checked((box, CAR)), measured=np.zeros(1, bool))

    target = moved(BOX, (BOX[2] - BOX[0]) / 5)
    earlier = [*[accepted(BOX)] * FRAMES_BEFORE, checked((target, CAR))]
    later = accept_all([{}] * (len(earlier) + 3), earlier, bank=NO_BANK)
    assert iou(later[-1].boxes, np.array([target])).item() > 0.7
