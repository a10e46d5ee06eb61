import subprocess
import sys
from dataclasses import replace

import lightgbm
import msgspec
import numpy as np
import pytest
from scipy.special import logit

from fuselabel.fusion import (
    Bank,
    Counts,
    Detections,
    Detector,
    Flag,
    Frame,
    FusionSettings,
    Model,
    fit,
    propose,
    refit_due,
    tally,
)
from fuselabel.fusion.learned.forest import evaluate, flatten
from fuselabel.replay.annotator import count, judge, total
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
    examples_of,
    street,
    taught,
    voting,
)

DEFAULTS = FusionSettings()


def replayed(data, settings=DEFAULTS, skip=0):
    steps = simulate(data, range(len(data.frames)), settings)
    return total([step.outcome for step in steps][skip:])


@pytest.fixture(scope="module")
def trained():
    data, counts = street(frames=150), Counts()
    for example in examples_of(data):
        counts.add(tally(*example, data.bank))
    return data.bank, counts, fit(examples_of(data), data.bank, DEFAULTS)


@pytest.fixture(scope="module")
def unseen():
    return street(frames=60, seed=1)


def outcome(data, bank, counts, model, settings=DEFAULTS):
    outcomes = []
    for frame, truth in zip(data.frames, data.truths, strict=True):
        fused = propose(frame, bank, counts, model, settings)
        judgement = judge(fused.boxes[fused.shown], fused.labels[fused.shown], truth)
        outcomes.append(count(judgement, truth, fused.flags[fused.shown] != 0))
    return total(outcomes)


@pytest.mark.parametrize("cuboids", [False, True])
def test_it_leaves_far_less_work_than_the_vote(cuboids):
    data = street(cuboids=cuboids)
    assert replayed(data).effort < replayed(data, FusionSettings(method="vote")).effort / 2


def test_the_counts_help_at_once_and_the_fit_helps_further(trained, unseen):
    bank, counts, model = trained
    untaught = outcome(unseen, bank, Counts(), None)
    counted, fitted = outcome(unseen, bank, counts, None), outcome(unseen, bank, counts, model)
    assert counted.effort < 0.8 * untaught.effort
    assert fitted.effort < 0.6 * counted.effort
    # No detector ever says "van": the class is told by its size.
    assert fitted.wrong_class < counted.wrong_class / 10


def test_a_few_relabellings_change_the_class_without_a_fit():
    bank, frame = bank_of(3), voting(CAR, CAR, CAR)
    fused = propose(frame, bank, taught(bank, (frame, VAN, 6)), None, DEFAULTS)
    assert (fused.labels[0], fused.alternatives[0, 0]) == (VAN, CAR)


def test_a_detectors_bias_is_taken_out():
    bank, frame = bank_of(1), Frame({0: detections(([100, 100, 200, 240], CAR))}, SIZE)
    fused = propose(frame, bank, taught(bank, (frame, CAR, 200)), None, DEFAULTS)
    assert fused.boxes[0] == pytest.approx(BOX, abs=6)


@pytest.mark.parametrize(
    "rescore",
    [logit, lambda s: 100 * s, lambda s: 1000 * s, lambda s: s / 50, lambda s: s - 1, np.log],
    ids=["logit", "percent", "points", "tiny", "negative", "log"],
)
def test_scores_may_be_on_any_scale(rescore):
    plain = replayed(street(frames=80), skip=20).effort
    assert replayed(street(frames=80, rescore=rescore), skip=20).effort < 1.2 * plain


def test_identical_scores_leave_agreement_to_go_by():
    data = street(rescore=np.ones_like)
    assert replayed(data).effort < 0.6 * replayed(data, FusionSettings(method="vote")).effort


@pytest.mark.parametrize(("detectors", "classes"), [(1, 3), (8, 3), (3, 80)])
def test_small_and_large_banks_and_many_classes(detectors, classes):
    assert replayed(street(frames=60, detectors=detectors, classes=classes)).effort < 0.2


def test_the_first_frame_is_sensible():
    def at(x):
        return [x, 50, x + 100, 150]

    sure = [(at(200 * i), CAR, 0.99) for i in range(8)]
    found = {
        0: detections(*sure, (at(2000), CAR, 0.9), (at(2200), CAR, 0.07), (at(0), VAN, 0.1)),
        1: detections(*sure, (at(2000), VAN, 0.9), (at(2400), CAR, 0.8)),
        2: detections(*sure, (at(2000), TRUCK, 0.95)),
    }
    bank = Bank(tuple(Detector(i, CLASSES, min_score=0.5) for i in range(3)), CLASSES)
    fused = propose(Frame(found, (3000, 200)), bank, Counts(), None, DEFAULTS)
    flags = dict(zip(fused.boxes[:, 0].round().tolist(), fused.flags.tolist(), strict=True))
    assert sorted(fused.boxes[fused.shown, 0].round()) == [*range(0, 1600, 200), 2000]
    assert {x: flag for x, flag in flags.items() if flag} == {2000: Flag.CLASS}
    assert fused.members[~fused.shown].tolist() == [[-1, 9, -1]]


def test_flags_keep_to_their_share_and_find_the_errors(trained, unseen):
    usual = outcome(unseen, *trained)
    assert usual.flagged_share <= 0.2
    assert usual.errors_flagged > 0.6
    assert outcome(unseen, *trained, FusionSettings(flagged_share=0.03)).flagged_share < 0.05
    assert outcome(unseen, *trained, FusionSettings(flagged_share=0)).flagged == 0


def test_confidence_is_calibrated():
    data = street(frames=150)
    weak = replace(data, bank=Bank(data.bank.detectors[1:], CLASSES))
    steps = list(simulate(weak, range(150), DEFAULTS))[50:]
    expected = sum((1 - step.confidence).sum() for step in steps)
    assert expected == pytest.approx(total(step.outcome for step in steps).wrong, rel=0.2)


def test_the_costs_set_the_trade_between_misses_and_false_alarms(trained, unseen):
    eager = outcome(unseen, *trained, FusionSettings(missed_seconds=100))
    wary = outcome(unseen, *trained, FusionSettings(false_seconds=100))
    assert eager.missed < wary.missed
    assert eager.false > wary.false


def test_fitting_is_repeatable_and_the_model_survives_storage(trained, unseen):
    bank, counts, model = trained
    again = fit(examples_of(street(frames=150)), bank, DEFAULTS)
    assert again.to_bytes() == model.to_bytes()
    restored = Model.from_bytes(model.to_bytes())
    a, b = (propose(unseen.frames[0], bank, counts, m, DEFAULTS) for m in (model, restored))
    assert np.array_equal(a.confidence, b.confidence)
    assert np.array_equal(a.boxes, b.boxes)


def test_a_model_of_another_format_is_ignored(trained, unseen):
    bank, counts, _ = trained
    old = Model.from_bytes(msgspec.msgpack.encode((0, {"anything": 1})))
    assert outcome(unseen, bank, counts, old) == outcome(unseen, bank, counts, None)


@pytest.mark.parametrize("change", ["removed", "added", "replaced", "failed"])
def test_the_counts_carry_on_when_the_detectors_change(trained, change):
    bank, counts, model = trained
    data = street(frames=40, detectors=4, seed=2)
    ids = {"removed": (0, 2), "added": (0, 1, 2, 3), "replaced": (0, 1, 3), "failed": (0, 1, 2)}
    bank = Bank(tuple(Detector(i, CLASSES) for i in ids[change]), CLASSES)
    if change == "failed":
        data = street(frames=40, detectors=2, seed=2)
    result = outcome(data, bank, counts, model)
    assert result == outcome(data, bank, counts, None)
    assert result.effort < outcome(data, bank, Counts(), None).effort


def test_the_model_carries_on_when_the_classes_change(trained, unseen):
    bank, counts, model = trained
    bank = Bank(tuple(replace(d, classes=(*CLASSES, 9)) for d in bank.detectors), (CAR, TRUCK, 9))
    for frame in unseen.frames[:5]:
        fused = propose(frame, bank, counts, model, DEFAULTS)
        assert VAN not in {*fused.labels, *fused.alternatives.ravel()}
    fused = propose(voting(9, 9, 9), bank, counts, model, DEFAULTS)
    assert fused.labels[fused.shown].tolist() == [9]


@pytest.mark.parametrize("method", ["learned", "vote"])
@pytest.mark.parametrize("frame", [Frame({}, SIZE), Frame({}), voting(None, None, None)])
def test_nothing_to_fuse_is_ordinary(trained, frame, method):
    settings = FusionSettings(method=method)
    for bank in (trained[0], Bank((), CLASSES), Bank((), ())):
        assert len(propose(frame, bank, *trained[1:], settings)) == 0
        assert tally(frame, correction((BOX, CAR)), bank)
        assert fit([(frame, correction((BOX, CAR)))] * 20, bank, settings) is None


def test_boxes_without_area_and_huge_scores_give_finite_results(trained):
    odd = detections(([5, 5, 5, 5], CAR, 1e300), ([0, 0, 0, 50], CAR, -1e300), (BOX, CAR, 0))
    frame = Frame(dict.fromkeys(range(3), odd), SIZE)
    for model in (None, trained[2]):
        fused = propose(frame, *trained[:2], model, DEFAULTS)
        assert np.isfinite(fused.boxes).all()
        assert ((fused.confidence >= 0) & (fused.confidence <= 1)).all()


def test_members_point_at_the_detectors_own_rows(trained, unseen):
    frame = unseen.frames[0]
    fused = propose(frame, *trained, DEFAULTS)
    for box, members in zip(fused.boxes, fused.members, strict=True):
        for detector_id in np.flatnonzero(members >= 0):
            own = frame.detections[detector_id].boxes[members[detector_id]]
            assert own == pytest.approx(box, abs=50)


def test_mismatched_columns_are_refused():
    with pytest.raises(ValueError, match="scores must hold one value for each of the 1 boxes"):
        Detections(np.array([BOX]), [CAR], [0.1, 0.2])


def test_flattened_trees_predict_as_lightgbm_does():
    random = np.random.default_rng(0)
    traits = random.normal(size=(500, 5)).round(1)
    options = {"use_missing": False, "num_threads": 1, "verbose": -1}
    booster = lightgbm.train(options, lightgbm.Dataset(traits, traits.prod(axis=1)), 10)
    forest = flatten(booster.dump_model()["tree_info"])
    assert evaluate(*forest, traits) == pytest.approx(booster.predict(traits))


def test_refits_thin_out():
    fits = [0]
    for frames in range(10_000):
        if refit_due(frames, fits[-1]):
            fits.append(frames)
    assert fits[1] <= 5
    assert len(fits) < 50


def test_importing_fusion_loads_no_heavy_library():
    code = "import sys, fuselabel.fusion; sys.exit(bool({'lightgbm', 'pandas'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
