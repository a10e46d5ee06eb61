"""From a score for every anchor and class to a short list of boxes."""

import numpy as np
import torch
from torchvision.ops import nms

from fuselabel_workers.detectors.interface import MIN_SCORE, Found

MAX_CANDIDATES = 3000


def shortlist(
    boxes: torch.Tensor, scores: torch.Tensor, *, iou: float, limit: int, best_class_only: bool
) -> list[Found]:
    """Threshold and suppress, class by class, for a batch.

    `scores` is images × anchors × classes. `boxes` is images × anchors × 4, or has an axis of
    classes before the last if the model places a box for each.
    """
    scores, anchors = strongest(scores)
    if best_class_only:
        best, labels = scores.max(dim=2)
        rows = torch.arange(best.shape[1], device=best.device).expand_as(best)
    else:
        best, pairs = scores.flatten(1).topk(min(MAX_CANDIDATES, scores[0].numel()))
        rows, labels = pairs // scores.shape[2], pairs % scores.shape[2]
    images = torch.arange(len(best), device=best.device)[:, None].expand_as(best)
    corners = boxes[(images, anchors[images, rows], labels)[: boxes.dim() - 1]]
    # Each class is moved to a place of its own, so that one suppression serves them all.
    apart = corners + labels[..., None] * (corners.max() - corners.min() + 1)
    kept = [
        nms(apart[image, :count], best[image, :count], iou)[:limit] + image * best.shape[1]
        for image, count in enumerate((best > MIN_SCORE).sum(dim=1).tolist())
    ]
    # Only the survivors leave the device, and in one go for the batch.
    chosen = torch.cat(kept)
    columns = [column.flatten(0, 1)[chosen] for column in (corners, labels, best)]
    columns.append(scores[images.flatten()[chosen], rows.flatten()[chosen]])
    ends = np.cumsum([len(each) for each in kept])[:-1]
    parts = (np.split(column.cpu().numpy(), ends) for column in columns)
    return [Found(*each) for each in zip(*parts, strict=True)]


def strongest(scores: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The class scores of each image's best anchors, best first, and those anchors' numbers."""
    best = scores.amax(dim=2)
    count = int((best > MIN_SCORE).sum(dim=1).max().clamp(1, MAX_CANDIDATES))
    anchors = best.topk(count).indices
    return scores[torch.arange(len(scores), device=scores.device)[:, None], anchors], anchors
