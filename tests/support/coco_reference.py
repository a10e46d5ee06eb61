import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def xywh(box):
    return [box[0], box[1], box[2] - box[0], box[3] - box[1]]


def evaluate(dataset, results):
    """By pycocotools: mAP, AP50 and AP75, and each category's AP at each threshold."""
    labels = COCO()
    labels.dataset = {"info": {}, **dataset}
    labels.createIndex()
    run = COCOeval(labels, labels.loadRes(results), "bbox")
    run.params.areaRng, run.params.areaRngLbl = run.params.areaRng[:1], ["all"]
    run.evaluate()
    run.accumulate()
    run.summarize()
    averages = np.mean(run.eval["precision"][:, :, :, 0, -1], axis=1).T
    by_category = zip(run.params.catIds, averages, strict=True)
    return run.stats[:3].tolist(), {i: ap for i, ap in by_category if ap[0] >= 0}
