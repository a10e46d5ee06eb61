import numpy as np
import pytest

from fuselabel.metrics import alone
from fuselabel.metrics.corrections import COSTS, Verdict, count, judge, total
from fuselabel.metrics.shares import Sample, difference, estimate
from tests.metrics.cases import cuboids, random_case, rectangles, truth


@pytest.mark.parametrize("make", [rectangles, cuboids])
def test_summed_changes_equal_judging_at_each_threshold(make):
    case = random_case(0, make)
    _, ranks, changes = alone.changes_by_rank(*case.pooled())
    table = np.zeros((alone.RANKS, alone.VERDICTS), int)
    np.add.at(table, ranks, changes)
    seconds = {}
    for cut in (np.unique(ranks) + 1).tolist():
        outcomes = []
        for found, true in zip(case.outputs, case.truths, strict=True):
            rows = np.argsort(-found.scores, kind="stable")
            rows = rows[found.scores[rows] > alone.threshold_of(cut)]
            outcomes.append(count(judge(found.boxes[rows], found.labels[rows], true), true))
        assert table[:cut].sum(axis=0).tolist() == list(total(outcomes)[1:5])
        seconds[cut] = total(outcomes).seconds
    chosen = max(cut for cut in seconds if cut <= alone.best_cut(table, COSTS))
    assert seconds[chosen] == min(seconds.values())


def test_a_detector_that_only_adds_work_shows_nothing():
    table = np.zeros((alone.RANKS, alone.VERDICTS), int)
    table[100, [Verdict.CORRECT, Verdict.FALSE]] = 1, 4
    assert alone.threshold_of(alone.best_cut(table, COSTS)) is None


def test_a_box_is_judged_against_the_object_that_it_became():
    boxes = np.array([[0, 0, 100, 100], [0, 0, 100, 62]])
    true, labels = truth(np.array([[0, 0, 100, 60.0]]), [0], boxes[:0]), np.zeros(2, int)
    assert judge(boxes, labels, true).verdicts.tolist() == [Verdict.FALSE, Verdict.CORRECT]
    known = judge(boxes, labels, true, np.array([0, -1]))
    assert known.verdicts.tolist() == [Verdict.LOOSE, Verdict.FALSE]


def test_the_interval_holds_the_true_gap_though_a_frames_boxes_are_alike():
    rng = np.random.default_rng(0)

    def sample(frames, share):
        boxes = rng.integers(1, 30, frames)
        hits = rng.binomial(boxes, rng.beta(3 * share, 3 * (1 - share), frames))
        return estimate(
            Sample(*(int(np.sum(s)) for s in Sample.of_frame(boxes, hits)))._replace(frames=frames)
        )

    gaps = [difference(sample(400, 0.9), sample(30, 0.7)) for _ in range(1000)]
    assert 0.92 < np.mean([gap.low < 0.2 < gap.high for gap in gaps]) < 0.98


def test_one_frame_proves_little():
    assert estimate(Sample.of_frame(50, 50)).low < 0.25
