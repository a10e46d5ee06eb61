"""Run by mmdet3d's Python: saves random weights, and what mmdet3d's own inference makes of them."""

import json
import sys
from pathlib import Path

import mmdet3d
import torch
from mmdet3d import apis

threads, config, out, scan, *photo_and_info = sys.argv[1:]
torch.set_num_threads(int(threads))
if not Path(config).exists():
    config = str(Path(mmdet3d.__file__).parent / ".mim/configs" / config)
torch.manual_seed(0)
model = apis.init_model(config, device="cpu")
torch.save({"state_dict": model.state_dict(), "meta": {}}, Path(out, "random.pth"))
if photo_and_info:
    result, _ = apis.inference_multi_modality_detector(model, scan, *photo_and_info)
else:
    result, _ = apis.inference_detector(model, scan)
found = result.pred_instances_3d
boxes = found.bboxes_3d
own = {"corners": boxes.corners, "scores": found.scores_3d, "labels": found.labels_3d}
Path(out, "found.json").write_text(json.dumps({key: value.tolist() for key, value in own.items()}))
