import numpy as np
import pytest

from fuselabel.fusion import (
    Bank,
    Counts,
    Detector,
    Frame,
    FusionSettings,
    PairCounts,
    Tally,
    Vote,
    mean_disagreement,
    propose,
    tally,
)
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


def counted(frame, corrected, bank):
    counts = Counts()
    counts.add(tally(frame, corrected, bank))
    return counts


def test_confusion_diversity_and_agreement():
    counts = taught(
        bank_of(2),
        (voting(CAR, CAR), CAR, 4),
        (voting(CAR, None), CAR, 3),
        (voting(CAR, VAN), VAN, 2),
        (voting(None, None), TRUCK, 1),
    )
    counts.add(tally(voting(None, VAN), correction(), bank_of(2)))
    assert (counts.frames, counts.objects) == (11, 10)
    assert counts.confusion(0) == {(CAR, CAR): 7, (VAN, CAR): 2, (TRUCK, None): 1}
    assert counts.confusion(1) == {
        (CAR, CAR): 4,
        (CAR, None): 3,
        (VAN, VAN): 2,
        (TRUCK, None): 1,
        (None, VAN): 1,
    }
    assert counts.diversity(0, 1) == PairCounts(both=4, only_first=3, only_second=2, neither=1)
    assert counts.diversity(1, 0) == PairCounts(both=4, only_first=2, only_second=3, neither=1)
    assert counts.diversity(0, 1).disagreement == 0.5
    assert counts.agreement() == {0: 1, 1: 5, 2: 4}
    assert counts.confusion(9) == {}


@pytest.mark.parametrize(
    ("objects", "pairs", "percent"),
    [
        (93_086, [(2038, 3636), (7035, 3515), (7379, 2261)], pytest.approx(9.26, abs=0.005)),
        (147_350, [(7303, 8939), (6170, 8920), (6510, 7624)], pytest.approx(10.3, abs=0.05)),
    ],
)
def test_the_published_diversity_figures(objects, pairs, percent):
    assert (
        100 * mean_disagreement(PairCounts(objects - b - c, b, c, 0) for b, c in pairs) == percent
    )


def test_missed_abstained_and_not_run_differ():
    knowing = [CLASSES, CLASSES, (CAR,), CLASSES]
    bank = Bank(tuple(Detector(i, known) for i, known in enumerate(knowing)), CLASSES)
    counts = counted(voting(VAN, None, None), correction((BOX, VAN)), bank)
    key = ((0, VAN), (1, Vote.MISSED), (2, Vote.ABSTAINED), (3, Vote.NOT_RUN))
    assert counts.bks() == {key: {VAN: 1}}
    assert counts.confusion(2) == counts.confusion(3) == {}
    assert sum(counts.diversity(0, 2)) == 0


@pytest.mark.parametrize("corrected", [correction(ignored=[BOX]), correction((BOX, 7))])
def test_ignore_regions_and_archived_classes_teach_nothing(corrected):
    assert tally(voting(CAR, CAR), corrected, bank_of(2)) == tally(
        voting(None, None), correction(), bank_of(2)
    )


def test_the_order_of_the_bank_does_not_matter():
    data = street(frames=1)
    reversed_bank = Bank(data.bank.detectors[::-1], data.bank.classes)
    (example,) = examples_of(data)
    assert tally(*example, data.bank) == tally(*example, reversed_bank)


def test_tallies_survive_storage_and_subtract_exactly():
    data = street(frames=6, cuboids=True)
    tallies = [tally(*example, data.bank) for example in examples_of(data)]
    assert [Tally.from_bytes(one.to_bytes()) for one in tallies] == tallies
    assert sum(tallies, Tally()) - tallies[0] == sum(tallies[1:], Tally())
    assert tallies[0]
    assert not tallies[0] - tallies[0]


@pytest.mark.parametrize(
    "settings",
    [{}, *({"method": "vote", "combiner": c} for c in ("bks", "weighted_average", "naive_bayes"))],
)
def test_taking_a_frame_back_leaves_no_trace(settings):
    data = street(frames=8)
    soft = Frame({0: detections((BOX, CAR), distributions=[[0.6, 0.3, 0.1]])}, SIZE)
    mistake = tally(soft, correction((BOX, TRUCK)), data.bank)
    incremental, rebuilt = Counts(), Counts()
    incremental.add(mistake)
    tallies = [tally(*example, data.bank) for example in examples_of(data)]
    for one in tallies:
        incremental.add(one)
    incremental.add(Tally() - mistake)
    rebuilt.add(sum(tallies, Tally()))
    assert incremental.as_tally() == rebuilt.as_tally()
    assert incremental.bks() == rebuilt.bks()
    assert incremental.profile_products == rebuilt.profile_products
    a, b = (
        propose(data.frames[0], data.bank, counts, None, FusionSettings(**settings))
        for counts in (incremental, rebuilt)
    )
    assert np.array_equal(a.confidence, b.confidence)
    assert np.array_equal(a.boxes, b.boxes)
