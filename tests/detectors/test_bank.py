import numpy as np
import pytest

from fuselabel_workers.detectors import Found, run_bank
from tests.detectors.support import png


class Brightness:
    """Scores each image with its first pixel, so results can be told apart."""

    def __init__(self, batch_size=1, fits=99, throws_on=None):
        self.batch_size, self.fits, self.throws_on = batch_size, fits, throws_on
        self.batches = []

    def detect(self, images):
        self.batches.append([image.shape for image in images])
        if len(images) > self.fits:
            raise RuntimeError("CUDA out of memory. Tried to allocate 2 GiB")
        if self.throws_on in [image[0, 0, 0] for image in images]:
            raise ValueError("no good")
        return [Found([[0, 0, 1, 1]], [0], [image[0, 0, 0]]) for image in images]


def frames(count, reads=None, shapes=((8, 8),)):
    def reader(index):
        def read():
            if reads is not None:
                reads.append(index)
            return png(np.full((*shapes[index % len(shapes)], 3), index, np.uint8))

        return read

    return [(index, reader(index)) for index in range(count)]


@pytest.mark.parametrize("batch_size", [1, 4])
def test_each_frame_is_read_once_and_comes_back_in_order(batch_size):
    reads = []
    bank = [Brightness(batch_size), Brightness()]
    results = list(run_bank(bank, frames(40, reads, shapes=[(8, 4), (4, 8), (5, 5)])))
    assert sorted(reads) == list(range(40))
    assert [(key, [o.found.scores[0] for o in outcomes]) for key, outcomes in results] == [
        (index, [index, index]) for index in range(40)
    ]


def test_frames_of_one_shape_share_a_batch():
    detector = Brightness(batch_size=4)
    list(run_bank([detector], frames(21, shapes=[(8, 4), (4, 8)])))
    assert [(len(batch), len(set(batch))) for batch in detector.batches[-4:]] == [(4, 1)] * 4


@pytest.mark.parametrize("batch_size", [1, 16])
def test_the_first_frame_comes_before_the_second_is_detected(batch_size):
    detector = Brightness(batch_size)
    source = iter(frames(200))
    next(run_bank([detector], source))
    assert detector.batches == [[(8, 8, 3)]]
    assert len(list(source)) >= 195


def test_a_bad_frame_fails_alone():
    def gone():
        raise FileNotFoundError("a.jpg")

    source = [("gone", gone), ("text", lambda: b"hello"), *frames(1)]
    errors = {key: outcome.error for key, [outcome] in run_bank([Brightness()], source)}
    assert errors["gone"] == "FileNotFoundError: a.jpg"
    assert "not an image" in errors["text"]
    assert errors[0] is None


@pytest.mark.parametrize("batch_size", [1, 8])
def test_a_throwing_detector_fails_on_that_frame_alone(batch_size):
    bank = [Brightness(batch_size, throws_on=3), Brightness(batch_size)]
    failures = [
        (key, index, outcome.error)
        for key, outcomes in run_bank(bank, frames(12))
        for index, outcome in enumerate(outcomes)
        if outcome.found is None
    ]
    assert failures == [(3, 0, "ValueError: no good")]
    assert bank[0].batch_size == batch_size


def test_running_out_of_memory_halves_the_batch_for_good():
    detector = Brightness(batch_size=16, fits=5)
    results = list(run_bank([detector], frames(100)))
    assert [outcome.found.scores[0] for _, [outcome] in results] == list(range(100))
    assert detector.batch_size == 4
    assert sum(len(batch) > 5 for batch in detector.batches) == 3


def test_a_frame_too_large_for_memory_is_an_error():
    [(_, [outcome])] = run_bank([Brightness(4, fits=0)], frames(1))
    assert "out of memory" in outcome.error
