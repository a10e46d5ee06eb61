from dataclasses import replace

import numpy as np
import pytest

from benchmarks.pruning_quality import advise, counts_of
from fuselabel import fusion, pruning
from fuselabel.fusion.learned.answers import pool_answers
from fuselabel.geometry import iou
from fuselabel.pruning.truths import plausible_truths
from tests.support.banks import CYCLIST, checked_frames, noise, seeing

LEARNED, VOTE = fusion.FusionSettings(), fusion.FusionSettings(method="vote")
FIRST, SECOND = seeing(0.6, seed=1), seeing(0.6, seed=2)


def sources_of(examples, bank):
    return pruning.Sources(counts_of(examples, bank), bank)


def advised(*detectors, **options):
    return [(s.detector_id, s.twin_id) for s in advise(*checked_frames(detectors, **options))]


def test_of_near_twins_one_goes_and_noise_goes_but_the_useful_stay():
    suggested = dict(advised(FIRST, SECOND, seeing(0.6, seed=1, jitter=0.2), noise))
    assert suggested in ({0: 2, 3: None}, {2: 0, 3: None})


def test_detectors_that_are_redundant_only_given_each_other_are_not_all_suggested():
    def half(side):
        def detect(number, boxes, labels):
            found = FIRST(number, boxes, labels)
            keep = np.searchsorted([160, 310], found.boxes[:, 1]) != side
            return fusion.Detections(found.boxes[keep], found.labels[keep], found.scores[keep])

        return detect

    # Each misses one row of three, so any two see everything, and none is another's twin.
    assert len(advised(half(0), half(1), half(2))) == 1


def test_the_sole_source_of_a_class_stays_though_it_saves_no_time():
    specialist = seeing(1, seed=3, classes=[CYCLIST])
    examples, bank = checked_frames([FIRST, specialist, noise], cyclists_on=[0])
    assert pruning.Trial(examples, bank, LEARNED).change_without([1]).high < pruning.TOLERANCE
    assert [suggestion.detector_id for suggestion in advise(examples, bank)] == [2]


def test_a_class_that_nobody_else_knows_protects_before_it_has_been_seen():
    examples, bank = checked_frames([FIRST, FIRST], count=20)
    narrow = replace(bank, detectors=(fusion.Detector(0, (0, 1)), bank.detectors[1]))
    sources = sources_of(examples, narrow)
    assert sources.sole_classes(1, [0]) == [CYCLIST]
    assert pruning.suggest_twins(narrow, [(0, 1)], sources, seconds={1: 9}) == [(0, 1, None)]


def test_of_identical_detectors_the_quickest_stays_and_the_choice_is_stable():
    examples, bank = checked_frames([FIRST, SECOND, FIRST, FIRST], count=pruning.TWIN_FRAMES)
    frames, sources = [frame for frame, _ in examples], sources_of(examples, bank)
    pairs = pruning.identical_pairs(frames, bank)
    assert pairs == [(0, 2), (0, 3), (2, 3)]
    assert pruning.identical_pairs(frames[1:], bank) == []

    def choose(**options):
        return {
            s.detector_id: s.twin_id for s in pruning.suggest_twins(bank, pairs, sources, **options)
        }

    assert choose(seconds={}) == {2: 0, 3: 0}
    assert choose(seconds={0: 0.3, 2: 0.1, 3: 0.2}) == {0: 2, 3: 2}
    assert choose(seconds={0: 0.1, 2: 0.3, 3: 0.2}, suggested=[0, 3]) == {0: 2, 3: 2}


def test_twins_may_differ_in_order_and_scale_but_not_in_a_box_or_a_run():
    def in_logits(number, boxes, labels):
        found = FIRST(number, boxes, labels)
        return fusion.Detections(found.boxes[::-1], found.labels[::-1], np.log(found.scores[::-1]))

    def slipping(number, boxes, labels):
        return (SECOND if number == 50 else FIRST)(number, boxes, labels)

    silent = seeing(0, seed=1)
    examples, bank = checked_frames([FIRST, in_logits, slipping, silent, silent], count=130)
    frames = [frame for frame, _ in examples]
    assert pruning.identical_pairs(frames, bank) == [(0, 1)]
    frames[7] = replace(frames[7], detections={1: frames[7].detections[1]})
    assert pruning.identical_pairs(frames, bank) == []


def test_the_estimate_matches_a_known_loss():
    """Two that each find 60% miss 16% together, and either misses 40%."""
    change = pruning.Trial(*checked_frames([FIRST, SECOND]), LEARNED).change_without([1])
    assert change.low < 0.40 / 0.16 - 1 < change.high < 2 * change.low


def test_the_vote_is_judged_as_a_vote():
    """A majority of two needs both, so one alone is better: it misses 40%, and they 64%."""
    change = pruning.Trial(*checked_frames([FIRST, SECOND], count=60), VOTE).change_without([1])
    assert change.estimate == pytest.approx(0.40 / 0.64 - 1, abs=0.05)


@pytest.mark.parametrize("settings", [LEARNED, VOTE])
def test_frames_with_nothing_on_them_prove_nothing(settings):
    examples, bank = checked_frames([seeing(0, seed=1), seeing(0, seed=2)], count=40)
    none = np.empty((0, 4))
    empty = [
        (frame, fusion.Correction(none, none[:, 0], none[:, 0], none)) for frame, _ in examples
    ]
    assert pruning.Trial(empty, bank, settings).change_without([0]).high > pruning.TOLERANCE
    assert pruning.Finds(empty, bank).closest(0, [1]) is None


def test_finds_agree_with_the_counts():
    examples, bank = checked_frames([FIRST, SECOND], count=30)
    counts, finds = counts_of(examples, bank), pruning.Finds(examples, bank)
    assert finds.diversity(0, 1) == counts.diversity(0, 1)
    assert finds.only(0, [1]).total() == counts.diversity(0, 1).only_first


def test_only_accepted_boxes_are_doubted_and_they_still_fit():
    examples, bank = checked_frames([FIRST], count=30)
    answers = pool_answers([correction for _, correction in examples], bank)
    answers = answers._replace(measured=np.arange(len(answers.labels)) % 2 == 0)
    for truth in plausible_truths(answers, loose_share=0.2):
        overlaps = np.diag(iou(truth.boxes, answers.boxes))
        assert overlaps[answers.measured] == pytest.approx(1)
        assert overlaps.min() >= 0.7
        assert np.mean(overlaps[~answers.measured] < 0.99) == pytest.approx(0.8, abs=0.12)


def test_estimates_grow_rarer():
    dues = [0]
    while dues[-1] < 12_000:
        dues.append(pruning.next_estimate_at(dues[-1]))
    assert dues == [0, 250, 500, 1000, 2000, 4000, 8000, 12_000]
