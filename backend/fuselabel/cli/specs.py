from dataclasses import replace
from pathlib import Path

from fuselabel.detector_specs import parse_spec


def portable_spec(text: str) -> str:
    """Make a file in the spec absolute, since a worker starts in another directory."""
    spec = parse_spec(text)
    if spec.safe_over_http:
        return str(spec)
    if spec.adapter == "python":
        path, separator, name = spec.source.rpartition(":")
        source = f"{_absolute(path)}{separator}{name}"
    else:
        name, separator, path = spec.source.rpartition("=")
        source = f"{name}{separator}{_absolute(path)}"
    return str(replace(spec, source=source))


def _absolute(text: str) -> str:
    path = Path(text).expanduser()
    return str(path.resolve()) if path.exists() else text
