"""Every expected value here is worked out on paper from the published formulas."""

import math

import numpy as np
import pytest
from pydantic import ValidationError

from fuselabel.fusion import Bank, Counts, Flag, Frame, FusionSettings, propose
from tests.fusion.builders import BOX, CAR, SIZE, TRUCK, VAN, bank_of, detections, taught, voting

BANK = bank_of(3)
SPLIT = voting(CAR, CAR, VAN)
COMBINERS = ["majority", "naive_bayes", "bks", "decision_templates", "weighted_average"]


def history():
    return taught(BANK, (SPLIT, VAN, 3), (SPLIT, CAR, 1), (voting(CAR, CAR, CAR), CAR, 4))


def distribution(combiner, frame, counts, bank=BANK):
    proposal = propose(frame, bank, counts, None, FusionSettings(method="vote", combiner=combiner))
    shares = np.zeros(4)
    shares[proposal.alternatives[0]] = proposal.alternative_probabilities[0]
    shares[proposal.labels[0]] = 1 - shares.sum()
    assert shares.argmax() == proposal.labels[0]
    return pytest.approx(shares[:3].tolist(), abs=1e-3)


def normalised(*scores):
    return [score / sum(scores) for score in scores]


def soft(*rows):
    found = [detections((BOX, int(np.argmax(row))), distributions=[row]) for row in rows]
    return Frame(dict(enumerate(found)), SIZE)


@pytest.mark.parametrize("combiner", COMBINERS)
def test_with_nothing_learned_the_majority_stands(combiner):
    assert distribution(combiner, SPLIT, Counts()) == [2 / 3, 1 / 3, 0]


def test_the_majority_learns_nothing():
    assert distribution("majority", SPLIT, history()) == [2 / 3, 1 / 3, 0]


def test_the_majority_of_soft_labels_is_their_mean():
    frame = soft([0.5, 0.4, 0.1], [0.5, 0.4, 0.1], [0.2, 0.7, 0.1])
    assert distribution("majority", frame, Counts()) == [0.4, 0.5, 0.1]


def test_naive_bayes():
    car = 5 / 8 * ((5 + 1 / 3) / 6) ** 2 * ((1 + 1 / 3) / 6)
    van = 3 / 8 * ((3 + 1 / 3) / 4) ** 3
    assert distribution("naive_bayes", SPLIT, history()) == normalised(car, van, 0)


def test_naive_bayes_takes_a_miss_as_evidence():
    counts = taught(BANK, (voting(CAR, CAR, None), VAN, 2), (voting(CAR, CAR, CAR), CAR, 2))
    # Only the third detector's factors differ: (0 + 1/3) / 3 against (2 + 1/3) / 3.
    assert distribution("naive_bayes", voting(CAR, CAR, None), counts) == [1 / 8, 7 / 8, 0]


def test_bks_reads_the_tuples_row():
    assert distribution("bks", SPLIT, history()) == [1 / 4, 3 / 4, 0]


def test_bks_leaves_an_unseen_tuple_to_the_majority():
    assert distribution("bks", voting(TRUCK, CAR, TRUCK), history()) == [1 / 3, 0, 2 / 3]


def test_bks_leaves_a_tie_to_naive_bayes():
    counts = taught(BANK, (SPLIT, VAN, 1), (SPLIT, CAR, 1), (voting(VAN, CAR, VAN), VAN, 1))
    car = 1 / 3 * ((1 + 1 / 3) / 2) ** 3
    van = 2 / 3 * ((1 + 1 / 3) / 3) * ((2 + 1 / 3) / 3) ** 2
    assert distribution("bks", SPLIT, counts) == normalised(car, van, 0)


def test_decision_templates_of_bare_labels():
    # The car template differs only for the third detector: (0.8, 0.2) against (0, 1).
    expected = normalised(math.exp(-2 * 0.8**2), 1, 0)
    assert distribution("decision_templates", SPLIT, history()) == expected


def test_decision_templates_of_distributions():
    bank = bank_of(1)
    lessons = [([0.9, 0.1, 0], CAR), ([0.7, 0.3, 0], CAR), ([0.6, 0.4, 0], VAN)]
    counts = taught(bank, *[(soft(row), label, 1) for row, label in lessons])
    # The templates are (0.8, 0.2) and (0.6, 0.4).
    expected = normalised(math.exp(-2 * 0.25**2), math.exp(-2 * 0.05**2), 0)
    assert distribution("decision_templates", soft([0.55, 0.45, 0]), counts, bank) == expected


def test_weighted_average_of_bare_labels():
    # Two distinct profiles: least squares reproduces each one's mean target.
    assert distribution("weighted_average", SPLIT, history()) == [1 / 4, 3 / 4, 0]


def test_weighted_average_of_distributions():
    bank = bank_of(1)
    counts = taught(bank, (soft([1, 0, 0]), CAR, 20), (soft([0.5, 0.5, 0]), VAN, 20))
    # The exact fit is car = p(car) - p(van), van = 2 p(van).
    assert distribution("weighted_average", soft([0.6, 0.4, 0]), counts, bank) == [0.2, 0.8, 0]


@pytest.mark.parametrize("combiner", COMBINERS)
def test_archived_classes_and_detectors_are_never_proposed(combiner):
    shrunk = Bank(BANK.detectors[:2], (CAR,))
    assert distribution(combiner, SPLIT, history(), shrunk) == [1, 0, 0]


@pytest.mark.parametrize(
    ("rule", "shares", "flagged"),
    [
        ({"flag_rule": "threshold"}, [0.69, 0.16, 0.15], True),
        ({"flag_rule": "threshold"}, [0.7, 0.3, 0], False),
        ({"flag_rule": "threshold", "flag_threshold": 0.9}, [0.8, 0.2, 0], True),
        ({}, [0.5, 0.35, 0.15], True),
        ({}, [0.5, 0.34, 0.16], False),
        ({"flag_margin": 0.3}, [0.5, 0.25, 0.25], True),
        ({"flag_rule": "entropy", "flag_entropy": 1.49}, [0.5, 0.25, 0.25], True),
        ({"flag_rule": "entropy", "flag_entropy": 1.5}, [0.5, 0.25, 0.25], False),
        ({"flag_rule": "entropy"}, [1, 0, 0], False),
    ],
)
def test_flag_rules(rule, shares, flagged):
    settings = FusionSettings(method="vote", **rule)
    proposal = propose(soft(shares), bank_of(1), Counts(), None, settings)
    assert proposal.flags.tolist() == [Flag.CLASS if flagged else 0]


@pytest.mark.parametrize(
    "bad", [{"flagged_share": 2}, {"missed_seconds": math.nan}, {"combiner": "svm"}, {"iou": 1}]
)
def test_bad_settings_are_refused_by_name(bad):
    with pytest.raises(ValidationError, match=next(iter(bad))):
        FusionSettings(**bad)
