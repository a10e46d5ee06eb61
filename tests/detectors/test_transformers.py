import pytest

from fuselabel_workers.detectors import load_detector
from tests.detectors.support import (
    DETR,
    assert_same_boxes,
    convert_now,
    detect_sideways_file,
    transformers_library,
    unmirrored,
)


@pytest.fixture(scope="module")
def stock_detr():
    return transformers_library(DETR)


def test_detr_gives_the_librarys_boxes_for_a_rotated_file(stock_detr, coffee):
    detector = load_detector(f"hf:{DETR}")
    found = detect_sideways_file(detector, coffee)
    assert_same_boxes(detector, found, stock_detr(coffee), coffee)
    assert "cup" in [detector.classes[label] for label in found.labels[found.scores > 0.9]]


def test_detr_converted_mirrored_and_scaled_gives_the_librarys_boxes(stock_detr, cat):
    detector = load_detector(f"hf:{DETR}@mirror@scale=0.5")
    convert_now(detector, cat[:, :200])
    expected = stock_detr(cat[:, ::-1], size={"shortest_edge": 400, "longest_edge": 666})
    assert_same_boxes(detector, detector.detect([cat])[0], unmirrored(expected, cat), cat)


def test_detr_claims_only_the_80_classes_it_was_trained_on():
    classes = load_detector(f"hf:{DETR}").classes
    assert len(classes) == len(set(classes)) == 80
    assert not {"N/A", "hat", "street sign"} & set(classes)


def test_views_share_the_loaded_model():
    plain, mirrored = load_detector(f"hf:{DETR}"), load_detector(f"hf:{DETR}@mirror")
    assert plain is load_detector(f"hf:{DETR}", ["cone"])
    assert plain.model is mirrored.model
