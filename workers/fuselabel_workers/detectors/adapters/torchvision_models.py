"""torchvision's Faster R-CNN, RetinaNet, FCOS and SSD, by name or with weights of one's own."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from torchvision import models
from torchvision.models import detection
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.transform import GeneralizedRCNNTransform

from fuselabel_workers.detectors import runtime
from fuselabel_workers.detectors.adapters import torchvision_networks as networks
from fuselabel_workers.detectors.adapters.dense import shortlist, strongest
from fuselabel_workers.detectors.interface import Found, LoadError, Model, Pixels, describe
from fuselabel_workers.detectors.weights import existing_file, fingerprint, names_beside, reading

FAMILIES = ("fasterrcnn", "retinanet", "fcos", "ssd")
NAMES = [name for name in models.list_models(detection) if name.startswith(FAMILIES)]


def load(source: str) -> Model:
    model, names, path = build(source)
    kind = TwoStageModel if isinstance(model, detection.FasterRCNN) else OneStageModel
    return kind(model.eval(), names, fingerprint(path), source.partition("=")[0])


def build(source: str) -> tuple[Any, list[str], Path]:
    """The library's model, its class names and its weights file."""
    name, _, file = source.partition("=")
    if name not in NAMES:
        raise LoadError(f"torchvision has no detector {name!r}; it has {', '.join(NAMES)}")
    return _own(name, existing_file(file)) if file else _published(name)


def _published(name: str) -> tuple[Any, list[str], Path]:
    weights = models.get_model_weights(name).DEFAULT
    try:
        model = models.get_model(name, weights=weights, progress=False)
    except OSError as error:
        raise LoadError(f"{weights.url} could not be downloaded ({describe(error)})") from error
    path = Path(torch.hub.get_dir(), "checkpoints", weights.url.rpartition("/")[2])
    return model, weights.meta["categories"], path


def _own(name: str, path: Path) -> tuple[Any, list[str], Path]:
    with reading(path, "a state dict"):
        checkpoint = dict(torch.load(path, map_location="cpu", weights_only=True))
    nested = (checkpoint.get(key) for key in ("model", "state_dict", "model_state_dict"))
    state = next((each for each in nested if each), checkpoint)
    names = names_beside(path) or models.get_model_weights(name).DEFAULT.meta["categories"]
    # People list their classes with the background or without it.
    for table in (names, ["__background__", *names]):
        model = models.get_model(name, weights=None, weights_backbone=None, num_classes=len(table))
        try:
            model.load_state_dict(state)
        except RuntimeError as error:
            problem = describe(error)[:300]
        else:
            return model, table, path
    raise LoadError(
        f"{path.name} does not fit {name} with {len(names)} classes. Check the architecture, and "
        f"list the classes, one a line, in {path.with_suffix('.txt')}. ({problem})"
    )


class TorchvisionModel(Model):
    """The library's resizing, anchors and box coding, around its accelerated heavy layers."""

    network: runtime.Network

    def __init__(self, model: Any, names: list[str], version: str, architecture: str) -> None:
        self._model = model
        has_background = isinstance(model, detection.FasterRCNN | detection.ssd.SSD)
        self.names = [None, *names[1:]] if has_background else names
        self.version = version
        self.batch_size = runtime.batch_size()
        self.resizable = model.transform.fixed_size is None
        self._key = f"{architecture}-{version}"
        self._anchors = lru_cache(maxsize=32)(self._make_anchors)

    def predict(self, images: Sequence[Pixels], scale: float) -> list[Found]:
        usual = self._model.transform
        transform = GeneralizedRCNNTransform(
            round(usual.min_size[-1] * scale),
            round(usual.max_size * scale),
            usual.image_mean,
            usual.image_std,
            usual.size_divisible,
            usual.fixed_size,
        ).eval()
        gains = []

        def inputs(image: Pixels) -> runtime.Tensors:
            resized, _ = transform([runtime.to_tensor(image) / 255])
            [(height, width)] = resized.image_sizes
            gains.append([image.shape[1] / width, image.shape[0] / height] * 2)
            return resized.tensors, torch.tensor(resized.image_sizes)

        results = runtime.by_shape(self._start, self._decode, map(inputs, images))
        return [replace(f, boxes=f.boxes * gain) for f, gain in zip(results, gains, strict=True)]

    def _start(self, batch: torch.Tensor, sizes: torch.Tensor) -> runtime.Tensors:
        return batch, sizes, *self.network(batch)

    @abstractmethod
    def _decode(
        self, batch: torch.Tensor, sizes: torch.Tensor, *outputs: torch.Tensor
    ) -> list[Found]:
        """`sizes` are the images' heights and widths before padding."""

    def _make_anchors(self, size: torch.Size, levels: tuple[torch.Size, ...]) -> torch.Tensor:
        generator = getattr(self._model, "rpn", self._model).anchor_generator
        blank = torch.empty(1, 1, *size, device=runtime.device())
        maps = [blank.new_empty(1, 1, *level) for level in levels]
        anchors: torch.Tensor = generator(ImageList(blank, [(size[0], size[1])]), maps)[0]
        return anchors


class OneStageModel(TorchvisionModel):
    def __init__(self, model: Any, names: list[str], version: str, architecture: str) -> None:
        super().__init__(model, names, version, architecture)
        self.network = runtime.accelerate(
            networks.OneStage(model), self._key, resizable=self.resizable
        )

    def _decode(
        self, batch: torch.Tensor, sizes: torch.Tensor, *outputs: torch.Tensor
    ) -> list[Found]:
        model = self._model
        offsets, scores, *levels = outputs
        anchors = self._anchors(batch.shape[2:], tuple(level.shape[2:] for level in levels))
        scores, best = strongest(scores)
        offsets = offsets.take_along_dim(best[..., None], dim=1)
        decode = getattr(model.box_coder, "decode_single", model.box_coder.decode)
        boxes = decode(offsets.flatten(0, 1), anchors[best.flatten()]).view_as(offsets)
        return shortlist(
            _clipped(boxes, sizes),
            scores,
            iou=model.nms_thresh,
            limit=model.detections_per_img,
            best_class_only=False,
        )


class TwoStageModel(TorchvisionModel):
    def __init__(self, model: Any, names: list[str], version: str, architecture: str) -> None:
        super().__init__(model, names, version, architecture)
        self.network = runtime.accelerate(networks.Proposer(model), self._key, resizable=True)
        self.second_stage = runtime.accelerate(
            networks.RegionHead(model), self._key, resizable=False
        )
        self._level_names = list(model.backbone(torch.zeros(1, 3, 64, 64, device=runtime.device())))

    def _decode(
        self, batch: torch.Tensor, sizes: torch.Tensor, *outputs: torch.Tensor
    ) -> list[Found]:
        rpn, heads = self._model.rpn, self._model.roi_heads
        objectness, offsets, *levels = outputs
        shapes = tuple(level.shape[2:] for level in levels)
        anchors = self._anchors(batch.shape[2:], shapes)
        per_cell = len(anchors) // sum(shape.numel() for shape in shapes)
        regions, _ = rpn.filter_proposals(
            rpn.box_coder.decode_single(
                offsets.flatten(0, 1), anchors.repeat(len(batch), 1)
            ).view_as(offsets),
            objectness,
            sizes.tolist(),
            [shape.numel() * per_cell for shape in shapes],
        )
        # Padded to one count, so that the second stage has one shape to compile for.
        count = rpn.post_nms_top_n()
        padded = [torch.nn.functional.pad(each, (0, 0, 0, count - len(each))) for each in regions]
        pooled = heads.box_roi_pool(
            dict(zip(self._level_names, levels, strict=True)), padded, sizes.tolist()
        )
        offsets, scores = self.second_stage(pooled.unflatten(0, (len(batch), count)))
        boxes = heads.box_coder.decode(offsets.flatten(0, 1), padded).view(len(batch), -1, 4)
        boxes = _clipped(boxes, sizes).view(*scores.shape, 4)
        has_area = (boxes[..., 2:] - boxes[..., :2]).amin(dim=3) >= 0.01
        return shortlist(
            boxes,
            scores * has_area,
            iou=heads.nms_thresh,
            limit=heads.detections_per_img,
            best_class_only=False,
        )


def _clipped(boxes: torch.Tensor, sizes: torch.Tensor) -> torch.Tensor:
    return boxes.clamp(min=0).minimum(sizes.flip(1).repeat(1, 2)[:, None].to(boxes))
