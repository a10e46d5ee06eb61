"""A class of the operator's own: `module:Class`, `file.py:Class`, or an entry point's name."""

import inspect
import pkgutil
import sys
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from fuselabel_workers.detectors.interface import Found, LoadError, Model, Pixels
from fuselabel_workers.detectors.weights import existing_file, fingerprint
from fuselabel_workers.scans import Cuboids, LidarFrame, ScanDetector

ENTRY_POINT_GROUP = "fuselabel.detectors"


def load(source: str) -> Model | ScanDetector:
    own = _find_class(source)()
    name = type(own).__name__
    if not hasattr(own, "classes"):
        raise LoadError(f"{name} has no `classes`")
    if not isinstance(own.classes, list | tuple) or not all(
        isinstance(c, str) for c in own.classes
    ):
        raise LoadError(f"{name}.classes must be a list of names")
    version = getattr(own, "version", None) or fingerprint(Path(inspect.getfile(type(own))))
    if hasattr(own, "detect_scan"):
        return OwnScanDetector(own, str(version))
    if not hasattr(own, "detect"):
        raise LoadError(f"{name} has no `detect`, nor a `detect_scan`")
    return OwnModel(own, str(version))


def _find_class(source: str) -> Any:
    location, colon, name = source.rpartition(":")
    if not colon:
        for entry_point in entry_points(group=ENTRY_POINT_GROUP, name=source):
            return entry_point.load()
        raise LoadError(
            f"no installed package has a {ENTRY_POINT_GROUP} entry point {source!r}; "
            "name a class as python:my_module:MyDetector or python:my_file.py:MyDetector"
        )
    if not location.endswith(".py"):
        return pkgutil.resolve_name(source)
    path = existing_file(location)
    module = ModuleType(f"fuselabel_own_{fingerprint(path)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    # As when it is run as a script, the file can import its neighbours and has no stale bytecode.
    sys.path.append(str(path.parent))
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    if not hasattr(module, name):
        raise LoadError(f"{path} defines no {name}")
    return getattr(module, name)


class OwnModel(Model):
    def __init__(self, detector: Any, version: str) -> None:
        self._detector, self.names, self.version = detector, detector.classes, version
        self.batch_size = getattr(detector, "batch_size", 1)

    def predict(self, images: Sequence[Pixels], scale: float) -> list[Found]:
        # Copies, since the bank's other detectors get the same arrays.
        results = self._detector.detect([image.copy() for image in images])
        if not isinstance(results, list) or not all(isinstance(r, Found) for r in results):
            raise TypeError("detect must return a list with one Found for each image")
        return results


class OwnScanDetector(ScanDetector):
    def __init__(self, detector: Any, version: str) -> None:
        self._detector, self.classes, self.version = detector, list(detector.classes), version

    def detect_scan(self, frame: LidarFrame) -> Cuboids:
        # A copy, since the bank's other detectors get the same points.
        found = self._detector.detect_scan(replace(frame, scan=deepcopy(frame.scan)))
        if not isinstance(found, Cuboids):
            raise TypeError("detect_scan must return Cuboids")
        if len(found) and not 0 <= found.labels.min() <= found.labels.max() < len(self.classes):
            raise ValueError(f"labels must lie between 0 and {len(self.classes) - 1}")
        return found
