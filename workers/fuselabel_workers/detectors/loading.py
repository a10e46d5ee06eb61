"""From a spec to a detector, with weights loaded once per process."""

import importlib
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, cast

from fuselabel.detector_specs import View, parse_spec
from fuselabel_workers.detectors.interface import Detector, LoadError, Model, describe
from fuselabel_workers.detectors.views import ViewedModel

if TYPE_CHECKING:
    from fuselabel_workers.scans import ScanDetector

# By the spec's prefix: the adapter's module, and the pip extra that brings its libraries.
ADAPTERS = {
    "hf": ("detectors.adapters.transformers_models", "detectors"),
    "ultralytics": ("detectors.adapters.ultralytics_models", "yolo"),
    "torchvision": ("detectors.adapters.torchvision_models", "detectors"),
    "onnx": ("detectors.adapters.onnx_models", "detectors"),
    "python": ("detectors.adapters.own_classes", "detectors"),
    "mmdet3d": ("scans.mmdet3d_models", "detectors"),
    "geometric": ("scans.geometric", "detectors"),
}
CLASSIFIERS = ADAPTERS | {"hf": ("crops.transformers_classifier", "detectors")}
MODELS_KEPT = 16

_lock = threading.RLock()


def load_detector(
    spec: str, project_classes: Sequence[str] = (), *, as_classifier: bool = False
) -> "Detector | ScanDetector":
    """Load a detector, or reuse it. Text-prompted models look for `project_classes`."""
    with explaining(), _lock:
        parsed = parse_spec(spec).resolved()
        module, extra = (CLASSIFIERS if as_classifier else ADAPTERS)[parsed.adapter]
        model: Model | ScanDetector = load_once(module, parsed.source, parsed.files, extra)
        if not isinstance(model, Model):
            if parsed.view != View():
                raise LoadError("views are for image detectors")
            return model
        if model.uses_prompts:
            model = _prompted(model, tuple(project_classes))
        return _viewed(model, parsed.view)


def for_images(detector: "Detector | ScanDetector") -> Detector:
    if not hasattr(detector, "detect"):
        raise LoadError("it detects in scans, not in images")
    return cast(Detector, detector)


def load_once(module: str, source: str, files: Sequence[Path], extra: str = "detectors") -> Any:
    """Call an adapter module's `load(source)`, and again only once its `files` have changed."""
    present = [path for path in files if path.exists()]
    inside = [file for path in present for file in (path.iterdir() if path.is_dir() else [path])]
    last_change = max((file.stat().st_ctime_ns for file in inside if file.exists()), default=0)
    with _lock:
        return _load(module, extra, source, last_change)


@contextmanager
def explaining() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise LoadError(describe(error)) from error


def import_adapter(module: str, extra: str = "detectors") -> ModuleType:
    try:
        return importlib.import_module(f"fuselabel_workers.{module}")
    except ModuleNotFoundError as error:
        raise LoadError(
            f"{error.name} is not installed; it comes with the pip extra fuselabel[{extra}]"
        ) from error


@lru_cache(maxsize=MODELS_KEPT)
def _load(module: str, extra: str, source: str, last_change: int) -> Any:
    return import_adapter(module, extra).load(source)


@lru_cache(maxsize=MODELS_KEPT)
def _prompted(model: Model, classes: tuple[str, ...]) -> Model:
    return model.prompted(classes)


@lru_cache(maxsize=MODELS_KEPT)
def _viewed(model: Model, view: View) -> Detector:
    return ViewedModel(model, view)
