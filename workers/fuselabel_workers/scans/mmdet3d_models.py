"""mmdet3d: `CONFIG=CHECKPOINT`, run by the Python that FUSELABEL_MMDET3D_PYTHON names."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from fuselabel.detector_specs import config_and_checkpoint
from fuselabel.geometry import Floats
from fuselabel.geometry.cameras import move_cuboids
from fuselabel_workers.detectors import settings
from fuselabel_workers.detectors.interface import MIN_SCORE, LoadError
from fuselabel_workers.detectors.weights import existing_file, fingerprint
from fuselabel_workers.scans import conventions
from fuselabel_workers.scans.child import Child, ChildError
from fuselabel_workers.scans.interface import Camera, Cuboids, LidarFrame, ScanDetector

HOST = Path(__file__).parent / "hosted" / "mmdet3d_host.py"
# A model trained on half a second of sweeps takes much older ones for long objects.
SWEEP_SLACK = 1.5
# Some models learn each camera by its place in the list.
NUSCENES_ORDER = (
    "CAM_FRONT",
    "CAM_FRONT_RIGHT",
    "CAM_FRONT_LEFT",
    "CAM_BACK",
    "CAM_BACK_LEFT",
    "CAM_BACK_RIGHT",
)


def load(source: str) -> ScanDetector:
    return Mmdet3d(*config_and_checkpoint(source))


class Mmdet3d(ScanDetector):
    def __init__(self, config: str, checkpoint: str) -> None:
        python = settings.mmdet3d_python()
        if python is None:
            raise LoadError(
                "mmdet3d runs in an environment of its own; set FUSELABEL_MMDET3D_PYTHON to that "
                "environment's python, as docs/lidar-detectors.md shows"
            )
        weights = existing_file(checkpoint)
        options = {
            "config": config,
            "checkpoint": str(weights),
            "device": settings.device_name(),
            "threads": settings.thread_count(),
        }
        self._child = Child([python, str(HOST)], options, settings.mmdet3d_timeout())
        self._needs = needs = self._child.description
        self._conventions = conventions.conventions_of(
            needs["dataset"], needs["floor"], needs["conventions"]
        )
        self.classes = needs["classes"]
        self.version = fingerprint(weights, Path(needs["config"]))

    def detect_scan(self, frame: LidarFrame) -> Cuboids:
        move = conventions.model_from_scan(frame.scan.xyz, self._conventions)
        with self._child.folder() as folder:
            sample = self._write_points(folder, frame, move)
            if self._needs["takes_photos"]:
                sample |= self._write_photos(folder, frame.cameras, move)
            found = self._child.ask({"sample": sample})
        boxes, scores = np.reshape(found["boxes"], (-1, 7)), np.array(found["scores"], np.float32)
        keep = (scores > MIN_SCORE) & np.isfinite(boxes).all(axis=1)
        boxes = boxes[keep].astype(np.float64)
        boxes[:, 2] += boxes[:, 5] / 2
        labels = np.array(found["labels"], np.int64)[keep]
        scan_from_model = np.linalg.inv(move).astype(np.float64)
        return Cuboids(move_cuboids(scan_from_model, boxes), labels, scores[keep])

    def _write_points(self, folder: Path, frame: LidarFrame, move: Floats) -> dict[str, Any]:
        columns, wanted = self._needs["columns"], self._needs["sweeps"]
        gain = conventions.intensity_gain(frame.scan, self._conventions)
        oldest = wanted * self._conventions.sweep_seconds * SWEEP_SLACK
        sweeps = [sweep for sweep in frame.sweeps if sweep.seconds_before <= oldest][:wanted]
        files = []
        for index, scan in enumerate([frame.scan, *(sweep.scan for sweep in sweeps)]):
            path = folder / f"{index}.bin"
            path.write_bytes(conventions.as_table(scan, move, gain, columns))
            files.append({"lidar_path": str(path), "num_pts_feats": columns})
        sample = {"sample_idx": 0, "timestamp": 0.0, "lidar_points": files[0], **files[0]}
        # Left out when there are none, so that the pipeline pads them as it did in training.
        if sweeps:
            sample["lidar_sweeps"] = [
                {
                    "timestamp": -sweep.seconds_before,
                    "lidar_points": {
                        **file,
                        "lidar2sensor": _as_read(
                            move @ sweep.frame_from_sweep @ np.linalg.inv(move)
                        ),
                    },
                }
                for sweep, file in zip(sweeps, files[1:], strict=True)
            ]
        return sample

    def _write_photos(
        self, folder: Path, cameras: Sequence[Camera], move: Floats
    ) -> dict[str, Any]:
        if not cameras:
            raise ChildError("this model needs photos, and the frame has no cameras")
        dataset = conventions.DATASETS.get(self._needs["dataset"])
        front = max(cameras, key=lambda camera: camera.calibration.camera_from_lidar[2, 0])
        if dataset and dataset.camera:
            chosen = {dataset.camera: front}
        else:
            places = {name: place for place, name in enumerate(NUSCENES_ORDER)}
            in_order = sorted(cameras, key=lambda camera: places.get(camera.name, len(places)))
            chosen = {camera.name: camera for camera in in_order}
        images: dict[str, Any] = {}
        alone: dict[str, Any] = {}
        for index, (name, camera) in enumerate(chosen.items()):
            path = folder / f"{index}.bmp"
            Image.fromarray(camera.pixels).save(path)
            padded = np.eye(4)
            padded[:3, :3] = camera.calibration.intrinsics
            camera_from_model = camera.calibration.camera_from_lidar @ np.linalg.inv(move)
            entry = {
                "img_path": str(path),
                "cam2img": padded.tolist(),
                "lidar2cam": camera_from_model.tolist(),
                "lidar2img": (padded @ camera_from_model).tolist(),
            }
            alone = entry if camera is front else alone
            images[name] = {**entry, "distortion": list(camera.calibration.distortion)}
            if self._needs["dataset"] not in ("KittiDataset", "WaymoDataset"):
                images[name]["cam2img"] = padded[:3, :3].tolist()
        return {"images": images, **alone}


def _as_read(frame_from_sweep: Floats) -> list[list[float]]:
    """mmdet3d moves a sweep by `points @ rotation - translation`, which is not quite an inverse."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = frame_from_sweep[:3, :3].T, -frame_from_sweep[:3, 3]
    rows: list[list[float]] = matrix.tolist()
    return rows
