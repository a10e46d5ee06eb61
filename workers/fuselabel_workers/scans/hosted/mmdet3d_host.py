"""Runs an mmdet3d model on files that are laid out as its data set's, through its own pipeline."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fuselabel_workers.scans.hosted.serving import RefusalError, serve
else:
    from serving import RefusalError, serve

TRAINING_ONLY = "num_batches_tracked"


class Model:
    def __init__(self, config: str, checkpoint: str, device: str | None, threads: int) -> None:
        try:
            importlib.import_module("mmdet3d")
            import torch
            from mmdet3d.apis import init_model
            from mmdet3d.structures import get_box_type
            from mmengine.dataset import Compose
        except ImportError as error:
            raise RefusalError(f"{sys.executable} cannot import mmdet3d: {error}") from error
        torch.set_num_threads(threads)
        path = _find_config(config)
        settings = _read_config(path)
        dataset = _test_dataset(settings)
        device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        self._model = init_model(settings, device="cuda:0" if device == "cuda" else device)
        stored = _load_weights(self._model, checkpoint)
        self._pipeline = Compose(dataset["pipeline"])
        self._box_type, self._box_mode = get_box_type("LiDAR")
        # As in mmdet3d's own inference, the checkpoint knows best in what order it was taught.
        classes = (
            (stored.get("dataset_meta") or {}).get("classes")
            or stored.get("CLASSES")
            or (dataset.get("metainfo") or {}).get("classes")
            or settings.get("class_names")
        )
        if not classes:
            raise RefusalError("neither the checkpoint nor the config names the model's classes")
        kind = _name(dataset)
        steps = {_name(step): step for step in _parts(dataset["pipeline"]) if "type" in step}
        ranges = [part.get("point_cloud_range") for part in _parts(settings.model)]
        self.description = {
            "config": str(path),
            "classes": list(classes),
            "dataset": kind,
            "columns": steps.get("LoadPointsFromFile", {}).get("load_dim", 4),
            "sweeps": next((s.get("sweeps_num", 10) for n, s in steps.items() if "Sweeps" in n), 0),
            "takes_photos": any("Load" in name and "Image" in name for name in steps),
            "floor": next((limits[2] for limits in ranges if limits), None),
            "conventions": dict(settings.get("fuselabel", {})),
        }

    def run(self, sample: dict[str, Any]) -> dict[str, Any]:
        import numpy as np
        import torch
        from mmengine.dataset import pseudo_collate

        for camera in sample.get("images", {}).values():
            if distortion := camera.pop("distortion"):
                _undistort(camera["img_path"], np.array(camera["cam2img"]), np.array(distortion))
        arrays: dict[str, Any] = {
            key: np.array(sample[key])
            for key in ("cam2img", "lidar2cam", "lidar2img")
            if key in sample
        }
        boxes = {"box_type_3d": self._box_type, "box_mode_3d": self._box_mode}
        data = self._pipeline({**sample, **arrays, **boxes})
        # The voxel layers fail when nothing is left within the model's range.
        points = data["inputs"].get("points") if isinstance(data, dict) else None
        if isinstance(points, torch.Tensor) and not len(points):
            return {"boxes": [], "labels": [], "scores": []}
        with torch.no_grad():
            found = self._model.test_step(pseudo_collate([data]))[0].pred_instances_3d
        return {
            "boxes": found.bboxes_3d.tensor[:, :7].tolist(),
            "labels": found.labels_3d.tolist(),
            "scores": found.scores_3d.tolist(),
        }


def _find_config(config: str) -> Path:
    """A file, or else one of the configs that come with mmdet3d."""
    if Path(config).is_file():
        return Path(config).absolute()
    package = Path(str(importlib.import_module("mmdet3d").__file__)).parent
    for folder in (package / ".mim" / "configs", package.parent / "configs"):
        for path in folder.glob("*/*.py"):
            if config in (path.name, f"{path.parent.name}/{path.name}"):
                return path
    raise RefusalError(f"{config} is neither a file nor the name of one of mmdet3d's own configs")


def _read_config(path: Path) -> Any:
    from mmengine import Config
    from mmengine.utils import import_modules_from_strings

    settings = Config.fromfile(str(path), import_custom_modules=False)
    if custom := settings.get("custom_imports"):
        # Such as projects.BEVFusion, which is imported from the root of its checkout.
        names = [custom["imports"]] if isinstance(custom["imports"], str) else custom["imports"]
        for top in {name.partition(".")[0] for name in names}:
            roots = [p for p in path.parents if (p / top).is_dir() or (p / f"{top}.py").is_file()]
            sys.path[:0] = map(str, roots[:1])
        import_modules_from_strings(**custom)
    if "model" not in settings:
        raise RefusalError(f"{path} describes no model")
    # A backbone would download the weights that training starts from.
    for part in _parts(settings.model):
        if any(each.get("type") == "Pretrained" for each in _parts(part.get("init_cfg"))):
            part["init_cfg"] = None
    return settings


def _test_dataset(settings: Any) -> Any:
    loader = settings.get("test_dataloader") or settings.get("val_dataloader")
    dataset = next((part for part in _parts(loader) if part.get("pipeline")), None)
    if dataset is None:
        raise RefusalError("the config has no test_dataloader with a pipeline")
    if dataset.get("box_type_3d", "LiDAR").lower() != "lidar" or "decode_head" in settings.model:
        raise RefusalError("this model gives no boxes in lidar coordinates (box_type_3d='LiDAR')")
    return dataset


def _load_weights(model: Any, checkpoint: str) -> dict[str, Any]:
    """Return what the checkpoint says of itself."""
    import torch
    from torch.nn.modules.utils import consume_prefix_in_state_dict_if_present

    try:
        stored = torch.load(checkpoint, map_location="cpu", weights_only=False)
        weights = stored.get("state_dict", stored)
    except Exception as error:
        raise RefusalError(f"{checkpoint} cannot be read as a checkpoint ({error})") from error
    consume_prefix_in_state_dict_if_present(weights, "module.")
    # mmdet3d would only log a misfit, and leave those layers random.
    try:
        missing = model.load_state_dict(weights, strict=False).missing_keys
    except RuntimeError as error:
        raise RefusalError(f"the checkpoint does not fit the config: {error}") from error
    if missing := [name for name in missing if TRAINING_ONLY not in name]:
        raise RefusalError(
            f"the checkpoint does not fit the config: it lacks {len(missing)} tensors, such as "
            f"{missing[0]}"
        )
    return dict(stored.get("meta") or {})


def _parts(settings: Any) -> list[Any]:
    """Every dictionary in a config, at any depth, outermost first."""
    if isinstance(settings, dict):
        return [settings, *_parts(list(settings.values()))]
    is_list = isinstance(settings, (list, tuple))
    return [part for each in settings for part in _parts(each)] if is_list else []


def _name(part: Any) -> str:
    """A config names a type with or without its package, or gives the class."""
    return str(getattr(part["type"], "__name__", part["type"])).rpartition(".")[2]


def _undistort(path: str, intrinsics: Any, distortion: Any) -> None:
    cv2 = importlib.import_module("cv2")
    cv2.imwrite(path, cv2.undistort(cv2.imread(path), intrinsics[:3, :3], distortion))


if __name__ == "__main__":
    serve(Model)
