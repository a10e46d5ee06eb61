"""From a spec to a detector, with weights loaded once per process."""

import importlib
import threading
from collections.abc import Sequence
from functools import lru_cache

from fuselabel.detector_specs import Spec, View, parse_spec
from fuselabel_workers.detectors.interface import Detector, LoadError, Model, describe
from fuselabel_workers.detectors.views import ViewedModel

# By the spec's prefix: the adapter's module, and the pip extra that brings its libraries.
ADAPTERS = {
    "hf": ("transformers_models", "detectors"),
    "ultralytics": ("ultralytics_models", "yolo"),
    "torchvision": ("torchvision_models", "detectors"),
    "onnx": ("onnx_models", "detectors"),
    "python": ("own_classes", "detectors"),
}
MODELS_KEPT = 16

_lock = threading.Lock()


def load_detector(spec: str, project_classes: Sequence[str] = ()) -> Detector:
    """Load a detector, or reuse it. Text-prompted models look for `project_classes`."""
    try:
        parsed = parse_spec(spec).resolved()
        with _lock:
            model = _load_model(parsed.adapter, parsed.source, _last_change(parsed))
            if model.uses_prompts:
                model = _prompted(model, tuple(project_classes))
            return _viewed(model, parsed.view)
    except Exception as error:
        raise LoadError(describe(error)) from error


def _last_change(spec: Spec) -> int:
    """Part of the cache key, so that weights saved over the old ones are loaded anew."""
    path = spec.path
    if path is None or not path.exists():
        return 0
    files = path.iterdir() if path.is_dir() else [path, path.with_suffix(".txt")]
    return max((file.stat().st_ctime_ns for file in files if file.exists()), default=0)


@lru_cache(maxsize=MODELS_KEPT)
def _load_model(adapter: str, source: str, last_change: int) -> Model:
    module_name, extra = ADAPTERS[adapter]
    try:
        module = importlib.import_module(f"fuselabel_workers.detectors.adapters.{module_name}")
    except ModuleNotFoundError as error:
        raise LoadError(
            f"{error.name} is not installed; it comes with the pip extra fuselabel[{extra}]"
        ) from error
    model: Model = module.load(source)
    return model


@lru_cache(maxsize=MODELS_KEPT)
def _prompted(model: Model, classes: tuple[str, ...]) -> Model:
    return model.prompted(classes)


@lru_cache(maxsize=MODELS_KEPT)
def _viewed(model: Model, view: View) -> Detector:
    return ViewedModel(model, view)
