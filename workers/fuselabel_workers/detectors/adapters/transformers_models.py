"""Hugging Face transformers: DETR, RT-DETR, D-FINE, RF-DETR, YOLOS, and text-prompted models."""

import copy
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from torchvision.ops import box_convert

from fuselabel_workers.detectors import hub, runtime
from fuselabel_workers.detectors.adapters import transformers_networks as networks
from fuselabel_workers.detectors.interface import Found, LoadError, Model, Pixels, best_per_box
from fuselabel_workers.detectors.weights import fingerprint

LOCAL_DATA_ONLY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
TRAINING_ONLY = "num_batches_tracked|mask_token|denoising"


def load(source: str) -> Model:
    folder = hub.model_folder(source)
    config = read_config(folder)
    if config.model_type in networks.PROMPTED:
        return PromptedModel(folder)
    if type(config) in transformers.MODEL_FOR_OBJECT_DETECTION_MAPPING:
        return FixedClassModel(folder)
    raise LoadError(
        f"{source} is a {config.model_type} model, which is neither an object detector nor one of "
        f"the supported text-prompted kinds ({', '.join(networks.PROMPTED)})"
    )


def read_config(folder: Path) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers.AutoConfig.from_pretrained(folder, **LOCAL_DATA_ONLY)


def load_weights(
    auto_class: Any, folder: Path, may_lack: str = TRAINING_ONLY
) -> tuple[Any, list[str]]:
    """Return the model, and those of its tensors that the weights lack."""
    model, report = auto_class.from_pretrained(
        folder,
        use_safetensors=True,
        dtype=torch.float32,
        output_loading_info=True,
        **LOCAL_DATA_ONLY,
    )
    absent = sorted(report["missing_keys"])
    # The library would fill the gaps at random and carry on.
    if missing := [name for name in absent if not re.search(may_lack, name)]:
        raise LoadError(f"the weights lack {len(missing)} tensors, such as {missing[0]}")
    return model, absent


class QueryModel(Model):
    """A model that answers with a fixed number of queries, each a box and its class scores."""

    network: runtime.Network

    def __init__(self, folder: Path, auto_class: Any) -> None:
        self._model, _ = load_weights(auto_class, folder)
        self._processor = transformers.AutoImageProcessor.from_pretrained(folder, **LOCAL_DATA_ONLY)
        self.version = fingerprint(folder / hub.WEIGHTS, folder / "config.json")
        self.batch_size = runtime.batch_size()
        self._size = {key: edge for key, edge in dict(self._processor.size).items() if edge}
        padded = bool(self._processor.do_pad and self._processor.pad_size)
        self._input_names = ["pixel_values", "pixel_mask"] if padded else ["pixel_values"]
        self.resizable = "height" not in self._size and not padded

    def predict(self, images: Sequence[Pixels], scale: float) -> list[Found]:
        inputs = (self._inputs(image, scale) for image in images)
        outputs = runtime.by_shape(self.network, _as_arrays, inputs)
        results = []
        for (boxes, scores), image in zip(outputs, images, strict=True):
            height, width = image.shape[:2]
            if self._model.config.model_type == "owlv2":  # It pads the image to a square.
                height = width = max(height, width)
            results.append(best_per_box(boxes * ([width, height] * 2), scores))
        return results

    def _inputs(self, image: Pixels, scale: float) -> runtime.Tensors:
        inputs = self._processor(
            images=runtime.to_tensor(image),
            size={key: round(edge * scale) for key, edge in self._size.items()},
            input_data_format="channels_first",
            return_tensors="pt",
        )
        return tuple(inputs[name] for name in self._input_names)


def _as_arrays(boxes: torch.Tensor, scores: torch.Tensor) -> list[tuple[Any, Any]]:
    corners = box_convert(boxes.cpu(), "cxcywh", "xyxy")
    return list(zip(corners.numpy(), scores.cpu().numpy(), strict=True))


class FixedClassModel(QueryModel):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, transformers.AutoModelForObjectDetection)
        config = self._model.config
        self.names = [config.id2label.get(index) for index in range(config.num_labels)]
        self.network = runtime.accelerate(
            networks.FixedClasses(self._model), self.version, resizable=self.resizable
        )


class PromptedModel(QueryModel):
    uses_prompts = True

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, transformers.AutoModelForZeroShotObjectDetection)
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **LOCAL_DATA_ONLY)

    def prompted(self, classes: Sequence[str]) -> Model:
        if not classes:
            raise LoadError("this model looks for the project's classes, and none are given")
        prompts = [name.replace("_", " ").strip().lower() for name in classes]
        module = networks.PROMPTED[self._model.config.model_type]
        prompted = copy.copy(self)
        prompted.names = list(classes)
        prompted.network = runtime.accelerate(
            module(self._model, self._tokenizer, prompts),
            f"{self.version} {prompts}",
            resizable=self.resizable,
        )
        return prompted
