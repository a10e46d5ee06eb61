import pytest
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModelForObjectDetection

from fuselabel_workers.detectors import load_detector
from tests.detectors.support import DETR, assert_same_boxes, detect_sideways_file, unmirrored


def library(source):
    model = AutoModelForObjectDetection.from_pretrained(source)
    processor = AutoImageProcessor.from_pretrained(source)

    @torch.inference_mode()
    def detect(image, **options):
        output = model(**processor(images=Image.fromarray(image), return_tensors="pt", **options))
        [result] = processor.post_process_object_detection(output, 0.05, [image.shape[:2]])
        names = [model.config.id2label[label] for label in result["labels"].tolist()]
        return result["boxes"], names, result["scores"]

    return detect


@pytest.fixture(scope="module")
def stock_detr():
    return library(DETR)


def test_detr_gives_the_librarys_boxes_for_a_rotated_file(stock_detr, coffee):
    detector = load_detector(f"hf:{DETR}")
    found = detect_sideways_file(detector, coffee)
    assert_same_boxes(detector, found, stock_detr(coffee), coffee)
    assert "cup" in [detector.classes[label] for label in found.labels[found.scores > 0.9]]


def test_detr_mirrored_and_scaled_gives_the_librarys_boxes(stock_detr, cat):
    detector = load_detector(f"hf:{DETR}@mirror@scale=0.5")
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
