import numpy as np
import pytest

from fuselabel.fusion import Counts, Detections, Frame, FusionSettings, propose, tally
from fuselabel.fusion.learned.budget import cut_off_for, risk_cut_offs
from fuselabel.fusion.stack import DEEPEST_PILE, MOST_BOXES
from tests.fusion.builders import BOX, CAR, SIZE, bank_of, correction

ARCHIVED = 7


def frame_of(boxes, labels, scores):
    return Frame(dict.fromkeys(range(2), Detections(boxes, labels, scores)), SIZE)


def grid(count):
    corners = 20.0 * np.column_stack(np.divmod(np.arange(count), 50))
    return np.hstack([corners, corners + 10])


@pytest.mark.parametrize("method", ["learned", "vote"])
def test_a_pile_counts_as_its_best_boxes(method):
    random, bank = np.random.default_rng(0), bank_of(2)
    boxes, scores = BOX + random.uniform(-40, 40, (10_000, 4)), np.linspace(0.01, 0.99, 10_000)
    whole, best = (
        frame_of(boxes[-count:], [CAR] * count, scores[-count:]) for count in (10_000, DEEPEST_PILE)
    )
    a, b = (propose(f, bank, Counts(), None, FusionSettings(method=method)) for f in (whole, best))
    assert len(a) > 0
    assert np.array_equal(a.boxes, b.boxes)
    assert np.array_equal(a.members, b.members + (10_000 - DEEPEST_PILE) * (b.members >= 0))
    assert tally(whole, correction((BOX, CAR)), bank) == tally(best, correction((BOX, CAR)), bank)


@pytest.mark.parametrize("method", ["learned", "vote"])
def test_scattered_boxes_are_kept_up_to_the_limit_and_archived_classes_take_no_room(method):
    labels = [CAR] * (MOST_BOXES + 50) + [ARCHIVED] * 300
    frame = frame_of(grid(len(labels)), labels, np.linspace(0.9, 0.99, len(labels)))
    fused = propose(frame, bank_of(2), Counts(), None, FusionSettings(method=method))
    assert sorted(fused.members[fused.shown, 0]) == list(range(50, MOST_BOXES + 50))


@pytest.mark.parametrize("share", [0.05, 0.2])
def test_flags_end_close_to_their_share_whichever_boxes_come_first(share):
    spent = []
    for seed in range(40):
        risks, flagged, seen = np.random.default_rng(seed).random(8000), 0, 40
        while seen < len(risks):
            cut_off = cut_off_for(risk_cut_offs(risks[:seen], optimism=0), share)
            later = risks[seen : seen + seen // 4]
            flagged, seen = flagged + (later > cut_off).sum(), seen + len(later)
        spent.append(flagged / len(risks))
    assert max(spent) <= share
    assert np.mean(spent) > share - 0.012
