"""Stands where mmdet3d would: each point brighter than the rest is the bottom of a box."""

import ctypes
import json
import os
import sys
from array import array
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "workers/fuselabel_workers/scans/hosted"))
from serving import RefusalError, serve


class Model:
    def __init__(self, config, checkpoint, **_):
        print("libraries talk")
        self.record = Path(checkpoint).with_name("seen.json")
        usual = {"classes": ["car"], "sweeps": 0, "takes_photos": False, "floor": None}
        self.description = {"config": config, "conventions": {}, "columns": 4, **usual}
        self.description |= json.loads(Path(config).read_text())

    def run(self, sample):
        self.record.write_text(json.dumps({**sample, "pid": os.getpid()}))
        order = self.record.with_name("order")
        match order.read_text() if order.exists() else None:
            case "die":
                print("last words", flush=True)
                os.abort()
            case "hang":
                ctypes.PyDLL(None).sleep(600)  # With the interpreter's lock held.
            case "refuse":
                raise RefusalError("not this one")
        values, width = array("f", Path(sample["lidar_path"]).read_bytes()), sample["num_pts_feats"]
        points = [values[start : start + 4] for start in range(0, len(values), width)]
        x, y, z, intensity = max(points, key=lambda point: point[3])
        boxes = [[x, y, z, 4, 2, intensity, 0.25], [float("inf")] * 7, [1] * 7]
        return {"boxes": boxes, "labels": [0] * 3, "scores": [0.9, 0.9, 0.01]}


serve(Model)
