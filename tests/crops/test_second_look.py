import numpy as np
import pytest
from scipy import ndimage

from fuselabel.fusion import Bank, Detections, Detector, Frame
from fuselabel.fusion.post_validation import find_doubts
from fuselabel.worker_protocol import Ask, Doubt
from fuselabel_workers.crops.cutting import on_canvas
from fuselabel_workers.crops.second_look import look_again
from fuselabel_workers.detectors import Found


class Blobs:
    """Boxes each white patch."""

    batch_size = 4

    def __init__(self):
        self.batches = []

    def detect(self, images):
        self.batches.append(len(images))
        return [self._find(image) for image in images]

    def _find(self, image):
        patches = ndimage.find_objects(ndimage.label(image[..., 0] > 200)[0])
        boxes = [[x.start, y.start, x.stop, y.stop] for y, x in patches]
        return Found(boxes, [0] * len(boxes), [0.8] * len(boxes))


def picture(*boxes):
    image = np.zeros((480, 640, 3), np.uint8)
    for x1, y1, x2, y2 in boxes:
        image[y1:y2, x1:x2] = 255
    return image


def doubt(box, labels=(0,)):
    return Doubt(list(box), 7, {0: 0.6}, [Ask(i, list(labels), 0.5) for i in (1, 2)])


def look(image, *doubts):
    return look_again(image, doubts, {1: Blobs(), 2: Blobs()})


@pytest.mark.parametrize("box", [(100, 100, 130, 120), (0, 0, 20, 300), (300, 400, 640, 480)])
def test_a_crop_is_centred_on_a_canvas_and_its_boxes_come_back_in_place(box):
    canvas = on_canvas(picture(box), box, 0.15)
    rows, columns = np.nonzero(canvas.pixels[..., 0] != 114)
    assert canvas.pixels.shape == (480, 640, 3)
    assert abs(np.ptp(columns) + 1 - 224) <= 1 or np.ptp(rows) + 1 >= 479
    assert (columns.mean(), rows.mean()) == pytest.approx((319.5, 239.5), abs=1.5)
    [vote] = look(picture(box), doubt(box))
    assert (vote.class_id, vote.box) == (7, pytest.approx(box, abs=2))


def test_crops_are_batched_and_asking_stops_at_a_majority():
    boxes = [(x, 100, x + 30, 130) for x in range(0, 600, 100)]
    first, second = Blobs(), Blobs()
    votes = look_again(picture(*boxes[:5]), [doubt(box) for box in boxes], {2: first, 1: second})
    assert [vote.detector_id for vote in votes] == [2] * 5
    assert (first.batches, second.batches) == ([4, 2], [1])


def test_another_label_is_no_agreement():
    box = (100, 100, 150, 150)
    assert look(picture(box), doubt(box, labels=[1])) == []


def test_a_box_round_several_objects_is_rejected():
    image = picture((100, 100, 180, 150), (185, 100, 200, 150))
    assert look(image, doubt((100, 100, 200, 150))) == []


def test_two_halves_of_one_object_are_merged_and_two_neighbours_are_not():
    halves = [doubt((100, 100, 200, 180)), doubt((200, 100, 300, 180))]
    votes = look(picture((100, 100, 300, 180)), *halves)
    assert sorted(vote.detector_id for vote in votes) == [0, 1]
    assert all(vote.box == pytest.approx([100, 100, 300, 180], abs=2) for vote in votes)

    boxes = [(100, 100, 190, 180), (210, 100, 300, 180)]
    votes = look(picture(*boxes), *map(doubt, boxes))
    assert [vote.box for vote in votes] == [pytest.approx(box, abs=2) for box in boxes]


@pytest.mark.parametrize(("bank_size", "short"), [(2, 1), (3, 1), (4, 2), (5, 2), (7, 3)])
def test_only_candidates_one_vote_short_are_in_doubt(bank_size, short):
    bank = Bank(tuple(Detector(i, (0,)) for i in range(bank_size)), (0,))
    boxes = np.array([[100 * n, 0, 100 * n + 80, 80] for n in range(bank_size)], float)
    # Box n is found by n + 1 detectors.
    found = {
        i: Detections(boxes[i:], np.zeros(bank_size - i), np.ones(bank_size - i)) for i in bank.ids
    }
    [only] = find_doubts(Frame(found, (800, 100)), bank)
    assert (list(only.backers), only.silent) == (list(range(short)), list(range(short, bank_size)))


def test_a_piece_of_an_accepted_object_is_not_in_doubt():
    bank = Bank(tuple(Detector(i, (0,)) for i in range(3)), (0,))
    whole, piece = [0, 0, 300, 100], [0, 0, 100, 100]
    found = {i: Detections([box], [0], [0.9]) for i, box in enumerate([whole, whole, piece])}
    assert find_doubts(Frame(found, (300, 100)), bank) == []
