"""Small networks with random weights, for the architectures whose trained ones are not at hand."""

import numpy as np
import pytest
import torch
import transformers as tf
from PIL import Image
from safetensors.torch import load_file, save_file

from fuselabel_workers.detectors import LoadError, load_detector
from tests.detectors.support import (
    as_batch,
    assert_same_boxes,
    convert_now,
    detect_sideways_file,
    settle,
    transformers_library,
    unmirrored,
)

LABELS = {"id2label": {0: "cone", 1: "pallet", 2: "forklift"}, "num_queries": 30}
LAYERS = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
SQUARE = {"height": 224, "width": 224}
FITTED = {"shortest_edge": 160, "longest_edge": 256}
RESNET = {"model_type": "resnet", "hidden_sizes": [16, 32, 64, 128], "depths": [1, 1, 1, 1]}
PROMPTS = ["Traffic_Cone", "pallet", "fork lift"]
WORDS = ["traffic", "cone", "pallet", "fork", "lift"]

ARCHITECTURES = {
    "d_fine": lambda: (
        tf.DFineConfig(decoder_layers=2, **LABELS),
        tf.RTDetrImageProcessor(size=SQUARE),
    ),
    "rf_detr": lambda: (
        tf.RfDetrConfig(
            backbone_config={"model_type": "rf_detr_dinov2", "out_indices": [1, 2], **LAYERS},
            **LABELS,
        ),
        tf.RfDetrImageProcessor(size=SQUARE),
    ),
    "rt_detr_v2": lambda: (
        tf.RTDetrV2Config(decoder_layers=2, **LABELS),
        tf.RTDetrImageProcessor(size=SQUARE),
    ),
    "conditional_detr": lambda: (
        tf.ConditionalDetrConfig(backbone_config=RESNET, encoder_layers=1, **LABELS),
        tf.ConditionalDetrImageProcessor(size=FITTED),
    ),
    "yolos": lambda: (
        tf.YolosConfig(intermediate_size=64, **LAYERS, **LABELS),
        tf.YolosImageProcessor(size=FITTED),
    ),
}


def enlivened(model):
    """Layers that start at zero would make every query's answer alike."""
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear):
            torch.nn.init.normal_(layer.weight, std=0.5 * layer.in_features**-0.5)
            if layer.bias is not None:
                layer.bias.data.zero_()
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.weight.data.fill_(0.3)
        if isinstance(layer, torch.nn.Embedding):
            torch.nn.init.normal_(layer.weight)
    return model.eval()


def random_model(folder, architecture, image):
    torch.manual_seed(0)
    config, processor = ARCHITECTURES[architecture]()
    model = enlivened(tf.AutoModelForObjectDetection.from_config(config))
    if architecture == "conditional_detr":  # Its queries start out nearly alike.
        model.class_labels_classifier.weight.data *= 20
        model.model.query_position_embeddings.weight.data *= 20
    settle(model, as_batch(image, 224, 224)).save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    ("architecture", "convert"),
    [("d_fine", False), ("rf_detr", False)]
    + [pytest.param(name, True, marks=pytest.mark.slow) for name in ARCHITECTURES],
)
def test_an_architecture_gives_the_librarys_boxes(tmp_path, coffee, architecture, convert):
    library = transformers_library(random_model(tmp_path, architecture, coffee))
    detector, mirrored = load_detector(f"hf:{tmp_path}"), load_detector(f"hf:{tmp_path}@mirror")
    assert detector.classes == ["cone", "pallet", "forklift"]
    assert_same_boxes(detector, detect_sideways_file(detector, coffee), library(coffee), coffee)
    if convert:
        convert_now(detector, coffee)
    portrait = coffee[:, 130:417]
    expected = unmirrored(library(portrait[:, ::-1]), portrait)
    assert_same_boxes(mirrored, mirrored.detect([portrait])[0], expected, portrait)


def test_weights_with_a_layer_missing_are_refused(tmp_path, coffee):
    path = random_model(tmp_path, "yolos", coffee) / "model.safetensors"
    save_file({k: v for k, v in load_file(path).items() if "bbox" not in k}, path)
    with pytest.raises(LoadError, match="the weights lack"):
        load_detector(f"hf:{tmp_path}")


def test_a_classifier_is_not_taken_for_a_detector(tmp_path):
    tf.ViTModel(tf.ViTConfig(intermediate_size=8, **LAYERS)).save_pretrained(tmp_path)
    with pytest.raises(LoadError, match="neither an object detector"):
        load_detector(f"hf:{tmp_path}")


def tokenizer():
    words = ["[PAD]", *(f"[{index}]" for index in range(1, 1030)), *WORDS]
    # Grounding DINO knows BERT's punctuation by number.
    words[100:104], words[1012] = ["[UNK]", "[CLS]", "[SEP]", "[MASK]"], "."
    return tf.BertTokenizer({word: index for index, word in enumerate(words)}, model_max_length=16)


def prompted_library(folder, model, processor):
    model = enlivened(model)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)

    @torch.no_grad()
    def run(image):
        text = [["traffic cone", "pallet", "fork lift"]]
        return model(**processor(images=Image.fromarray(image), text=text, return_tensors="pt"))

    return run


@pytest.mark.parametrize("family", ["Owlv2", "OwlViT"])
def test_owl_looks_for_the_projects_classes(tmp_path, coffee, family):
    torch.manual_seed(0)
    layers = {"intermediate_size": 64, **LAYERS}
    config = getattr(tf, f"{family}Config")(
        text_config={"vocab_size": 1100, **layers},
        vision_config={"image_size": 224, "patch_size": 32, "initializer_range": 0.5, **layers},
        projection_dim=32,
    )
    images = getattr(tf, f"{family}ImageProcessor")(size=SQUARE)
    processor = getattr(tf, f"{family}Processor")(images, tokenizer())
    run = prompted_library(tmp_path, getattr(tf, f"{family}ForObjectDetection")(config), processor)
    [result] = processor.post_process_grounded_object_detection(
        run(coffee), 0.05, [coffee.shape[:2]], [PROMPTS]
    )
    expected = result["boxes"], result["text_labels"], result["scores"]
    detector = load_detector(f"hf:{tmp_path}", PROMPTS)
    assert (detector.classes, detector.uses_prompts) == (PROMPTS, True)
    assert_same_boxes(detector, detect_sideways_file(detector, coffee), expected, coffee)
    convert_now(detector, coffee)
    assert_same_boxes(detector, detector.detect([coffee])[0], expected, coffee)

    other = load_detector(f"hf:{tmp_path}", ["pallet"])
    assert other.detect([coffee])[0].distributions.shape[1] == 1
    with pytest.raises(LoadError, match="project's classes"):
        load_detector(f"hf:{tmp_path}")


def test_grounding_dino_scores_each_class_by_its_own_words(tmp_path, coffee):
    torch.manual_seed(0)
    swin = {"embed_dim": 8, "depths": [1] * 4, "num_heads": [1] * 4, "out_indices": [2, 3, 4]}
    config = tf.GroundingDinoConfig(
        backbone_config={"model_type": "swin", **swin},
        text_config={"model_type": "bert", "vocab_size": 1100, "intermediate_size": 64, **LAYERS},
        d_model=64,
        encoder_layers=1,
        decoder_layers=2,
        num_queries=30,
    )
    processor = tf.GroundingDinoProcessor(tf.GroundingDinoImageProcessor(size=FITTED), tokenizer())
    output = prompted_library(tmp_path, tf.GroundingDinoForObjectDetection(config), processor)(
        coffee
    )
    [result] = processor.post_process_grounded_object_detection(
        output, threshold=-1, target_sizes=[coffee.shape[:2]]
    )
    # [CLS] traffic cone . pallet . fork lift . [SEP]
    by_token = output.logits[0].sigmoid()
    scores = torch.stack([by_token[:, words].amax(1) for words in ([1, 2], [4], [6, 7])], dim=1)
    expected = result["boxes"], np.array(PROMPTS)[scores.argmax(1)], scores.amax(1)
    detector = load_detector(f"hf:{tmp_path}", PROMPTS)
    assert_same_boxes(detector, detect_sideways_file(detector, coffee), expected, coffee)
    with pytest.raises(LoadError, match="at most 256"):
        load_detector(f"hf:{tmp_path}", [f"cone {index}" for index in range(100)])
