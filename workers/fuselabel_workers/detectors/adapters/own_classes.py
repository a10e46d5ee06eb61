"""A class of the operator's own: `module:Class`, `file.py:Class`, or an entry point's name."""

import inspect
import pkgutil
import sys
from collections.abc import Sequence
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from fuselabel_workers.detectors.interface import Found, LoadError, Model, Pixels
from fuselabel_workers.detectors.weights import existing_file, fingerprint

ENTRY_POINT_GROUP = "fuselabel.detectors"


def load(source: str) -> Model:
    return OwnModel(_find_class(source))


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
    def __init__(self, own_class: Any) -> None:
        self._detector = own_class()
        for member in ("classes", "detect"):
            if not hasattr(self._detector, member):
                raise LoadError(f"{own_class.__name__} has no `{member}`")
        classes = self._detector.classes
        if not isinstance(classes, list | tuple) or not all(isinstance(c, str) for c in classes):
            raise LoadError(f"{own_class.__name__}.classes must be a list of names")
        self.names = classes
        self.batch_size = getattr(self._detector, "batch_size", 1)
        version = getattr(self._detector, "version", None)
        self.version = str(version or fingerprint(Path(inspect.getfile(own_class))))

    def predict(self, images: Sequence[Pixels], scale: float) -> list[Found]:
        # Copies, since the bank's other detectors get the same arrays.
        results = self._detector.detect([image.copy() for image in images])
        if not isinstance(results, list) or not all(isinstance(r, Found) for r in results):
            raise TypeError("detect must return a list with one Found for each image")
        return results
