"""The parts of torchvision's detectors that have no data-dependent shapes, and so compile."""

from typing import Any

import torch
from torchvision.models import detection

from fuselabel_workers.detectors.runtime import Tensors


class OneStage(torch.nn.Module):
    """Gives each anchor's box offsets and class scores, then one channel of each feature map."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.backbone, self.head = model.backbone, model.head
        self.has_background = isinstance(model, detection.ssd.SSD)

    def forward(self, images: torch.Tensor) -> Tensors:
        levels = list(self.backbone(images).values())
        outputs = self.head(levels)
        logits = outputs["cls_logits"].float()
        scores = _foreground(logits) if self.has_background else logits.sigmoid()
        if "bbox_ctrness" in outputs:
            scores = (scores * outputs["bbox_ctrness"].sigmoid()).sqrt()
        return outputs["bbox_regression"], scores, *(level[:, :1] for level in levels)


class Proposer(torch.nn.Module):
    """Faster R-CNN's first stage: each anchor's objectness and offsets, then the feature maps."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.backbone, self.head = model.backbone, model.rpn.head

    def forward(self, images: torch.Tensor) -> Tensors:
        levels = list(self.backbone(images).values())
        objectness, offsets = (
            torch.cat([level.permute(0, 2, 3, 1).flatten(1) for level in output], dim=1)
            for output in self.head(levels)
        )
        return objectness, offsets.reshape(offsets.shape[0], -1, 4), *levels


class RegionHead(torch.nn.Module):
    """Its second stage: offsets and class scores from images × regions × pooled features."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.head, self.predictor = model.roi_heads.box_head, model.roi_heads.box_predictor

    def forward(self, pooled: torch.Tensor) -> Tensors:
        logits, offsets = self.predictor(self.head(pooled.flatten(0, 1)))
        shape = (pooled.shape[0], pooled.shape[1], -1)
        return offsets.reshape(shape), _foreground(logits).reshape(shape)


def _foreground(logits: torch.Tensor) -> torch.Tensor:
    """Class probabilities, with the background's, which comes first, set to zero."""
    return torch.nn.functional.pad(logits.softmax(dim=-1)[..., 1:], (1, 0))
