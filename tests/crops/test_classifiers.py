import numpy as np
import pytest
import transformers
from PIL import Image
from skimage import data

from fuselabel.server.detectors.class_map import propose_map
from fuselabel_workers.crops.classifiers import classify, load_classifier
from fuselabel_workers.detectors import LoadError

RESNET = "timm/resnet18.a1_in1k"


def test_a_real_classifier_names_the_crop_and_not_the_frame():
    classifier = load_classifier(f"hf:{RESNET}")
    cat, coffee = data.chelsea(), data.coffee()[:300]
    frame, seam = np.hstack([cat, coffee]), cat.shape[1]
    class_map = propose_map("classifier", classifier.classes, ["cat", "espresso"])
    boxes = [[0, 0, seam, 300], [seam + 150, 0, seam + 450, 300]]
    assert [class_map[classify(classifier, frame, box).labels[0]] for box in boxes] == [0, 1]


def test_it_agrees_with_the_librarys_own_pipeline():
    square = data.chelsea()[:, 80:380]
    [best] = transformers.pipeline("image-classification", RESNET)(Image.fromarray(square), top_k=1)
    classifier = load_classifier(f"hf:{RESNET}")
    found = classify(classifier, square, [0, 0, 300, 300])
    assert classifier.classes[found.labels[0]] == best["label"]
    assert found.scores[0] == pytest.approx(best["score"], abs=1e-3)


def test_a_detector_is_not_taken_for_a_classifier():
    with pytest.raises(LoadError, match="not an image classifier"):
        load_classifier("hf:facebook/detr-resnet-50")
