"""From a score for every anchor and class to a short list of boxes."""

import numpy as np
import torch
from torchvision.ops import batched_nms

from fuselabel_workers.detectors.interface import MIN_SCORE, Found

MAX_CANDIDATES = 3000


def shortlist(
    boxes: torch.Tensor, scores: torch.Tensor, *, iou: float, limit: int, best_class_only: bool
) -> list[Found]:
    """Threshold and suppress, class by class, for a batch.

    `scores` is images × anchors × classes. `boxes` is images × anchors × 4, or has an axis of
    classes before the last if the model places a box for each.
    """
    best, anchors = scores.amax(dim=2).topk(min(MAX_CANDIDATES, scores.shape[1]))
    # Only what passes the threshold leaves the device, and in one go for the batch.
    images, ranks = torch.nonzero(best > MIN_SCORE, as_tuple=True)
    anchors = anchors[images, ranks]
    counts = np.bincount(images.cpu().numpy(), minlength=len(scores)).tolist()
    distributions = scores[images, anchors]
    if best_class_only:
        rows, labels = torch.arange(len(images), device=images.device), distributions.argmax(dim=1)
    else:
        rows, labels = torch.nonzero(distributions > MIN_SCORE, as_tuple=True)
        counts = np.bincount(images[rows].cpu().numpy(), minlength=len(scores)).tolist()
    place = (images[rows], anchors[rows], labels)[: boxes.dim() - 1]
    columns = (boxes[place], labels, distributions[rows, labels], rows)
    table = distributions.cpu().numpy()
    results = []
    for corners, label, score, row in zip(*(c.cpu().split(counts) for c in columns), strict=True):
        kept = score.topk(min(MAX_CANDIDATES, len(score))).indices
        kept = kept[batched_nms(corners[kept], score[kept], label[kept], iou)[:limit]]
        results.append(
            Found(*(c[kept].numpy() for c in (corners, label, score)), table[row[kept].numpy()])
        )
    return results
