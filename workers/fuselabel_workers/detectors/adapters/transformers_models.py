"""Hugging Face transformers: DETR, RT-DETR, D-FINE, RF-DETR, YOLOS and their kin."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from torchvision.ops import box_convert
from transformers import AutoConfig, AutoImageProcessor, AutoModelForObjectDetection

from fuselabel_workers.detectors import hub, runtime
from fuselabel_workers.detectors.interface import Found, LoadError, Model, Pixels, best_per_box
from fuselabel_workers.detectors.weights import fingerprint

LOCAL_DATA_ONLY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


def load(source: str) -> Model:
    folder = hub.model_folder(source)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = AutoConfig.from_pretrained(folder, **LOCAL_DATA_ONLY)
    if type(config) not in transformers.MODEL_FOR_OBJECT_DETECTION_MAPPING:
        raise LoadError(f"{source} is a {config.model_type} model, not an object detector")
    return QueryModel(folder)


class _Queries(torch.nn.Module):
    """The network alone: each query's class logits, and its box as fractions of the image."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(
        self, pixel_values: torch.Tensor, pixel_mask: torch.Tensor | None = None
    ) -> runtime.Tensors:
        mask = {} if pixel_mask is None else {"pixel_mask": pixel_mask}
        output = self.model(pixel_values=pixel_values, **mask)
        return output.logits, output.pred_boxes


class QueryModel(Model):
    def __init__(self, folder: Path) -> None:
        model, report = AutoModelForObjectDetection.from_pretrained(
            folder,
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
            **LOCAL_DATA_ONLY,
        )
        if missing := sorted(report["missing_keys"]):
            raise LoadError(f"the weights lack {len(missing)} tensors, such as {missing[0]}")
        self._processor = AutoImageProcessor.from_pretrained(folder, **LOCAL_DATA_ONLY)
        self.names = [model.config.id2label.get(i) for i in range(model.config.num_labels)]
        self.version = fingerprint(folder / hub.WEIGHTS, folder / "config.json")
        self.batch_size = runtime.batch_size()
        self._padded = self._processor.do_pad and self._processor.pad_size is not None
        self.resizable = self._processor.size.get("shortest_edge") is not None and not self._padded
        self._network = runtime.accelerate(_Queries(model), self.version)

    def predict(self, images: Sequence[Pixels], scale: float) -> list[Found]:
        outputs = runtime.run_by_shape(self._network, [self._inputs(i, scale) for i in images])
        return [self._decode(*output, i) for output, i in zip(outputs, images, strict=True)]

    def _inputs(self, image: Pixels, scale: float) -> runtime.Tensors:
        size = {
            key: round(edge * scale) for key, edge in dict(self._processor.size).items() if edge
        }
        inputs = self._processor(
            images=runtime.to_tensor(image),
            size=size,
            input_data_format="channels_first",
            return_tensors="pt",
        )
        return (inputs.pixel_values, inputs.pixel_mask) if self._padded else (inputs.pixel_values,)

    def _decode(self, logits: torch.Tensor, boxes: torch.Tensor, image: Pixels) -> Found:
        has_no_object_class = logits.shape[1] == len(self.names) + 1
        scores = logits.softmax(1)[:, :-1] if has_no_object_class else logits.sigmoid()
        height, width = image.shape[:2]
        corners = box_convert(boxes, "cxcywh", "xyxy") * torch.tensor([width, height] * 2)
        return best_per_box(corners.numpy(), scores.numpy())
