"""The text that names a detector: `ADAPTER:SOURCE`, then any views, as in `hf:a/b@mirror`."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

from fuselabel.errors import InputError

# A convolutional real-time model, a DINOv2 vision transformer and the first DETR: all Apache-2.0.
DEFAULT_BANK = (
    "hf:ustc-community/dfine-medium-obj2coco",
    "hf:Roboflow/rf-detr-base",
    "hf:facebook/detr-resnet-50",
)
# Smaller scales fuse about as well as mirroring alone or larger scales do, and cost less.
FILLER_VIEWS = ("@mirror@scale=0.75", "@scale=0.6", "@mirror")
GEOMETRIC = "geometric"
DEFAULT_LIDAR_BANK = (GEOMETRIC,)

EXAMPLES = {
    "hf": "hf:facebook/detr-resnet-50",
    "ultralytics": "ultralytics:best.pt",
    "torchvision": "torchvision:fasterrcnn_resnet50_fpn_v2",
    "onnx": "onnx:best.onnx",
    "python": "python:my_module:MyDetector",
    "mmdet3d": "mmdet3d:config.py=best.pth",
    GEOMETRIC: GEOMETRIC,
}
MIN_SCALE, MAX_SCALE = 0.25, 2.0
MAX_TILES = 8
MAX_LENGTH = 1000

_HUB_ID = re.compile(r"[A-Za-z0-9][\w.-]*/[A-Za-z0-9][\w.-]*", re.ASCII)
_MODEL_NAME = re.compile(r"\w+", re.ASCII)
# Either path may hold an = of its own, as in lr=0.1/epoch=5.pth.
_CONFIG_AND_CHECKPOINT = re.compile(r"(.+?\.(?:py|json|ya?ml))\s*=\s*(.+)", re.DOTALL)
# An @ elsewhere, as in best@2x.pt or /home/me@corp/best.pt, is part of the path.
_LAST_VIEW = re.compile(r"@\s*(?P<name>[A-Za-z]*)\s*(=(?P<value>[^@/\\]*))?$")


@dataclass(frozen=True)
class View:
    """`scale` multiplies the model's usual input size; `tiles` is the number along each side."""

    mirror: bool = False
    scale: float = 1.0
    tiles: int = 1

    def __str__(self) -> str:
        return (
            "@mirror" * self.mirror
            + f"@scale={self.scale:g}" * (self.scale != 1)
            + f"@tiles={self.tiles}" * (self.tiles != 1)
        )


@dataclass(frozen=True)
class Spec:
    adapter: str
    source: str
    view: View = field(default_factory=View)

    def __str__(self) -> str:
        return f"{self.adapter}:{self.source}{self.view}" if self.source else self.adapter

    @property
    def takes_scans(self) -> bool | None:
        """None if only loading it can tell."""
        return None if self.adapter == "python" else self.adapter in ("mmdet3d", GEOMETRIC)

    @property
    def safe_over_http(self) -> bool:
        """Whether loading it can neither run code, unpickle a file nor read a server path."""
        if self.adapter == GEOMETRIC:
            return True
        if self.adapter == "hf":
            return is_hub_id(self.source)
        return self.adapter == "torchvision" and _MODEL_NAME.fullmatch(self.source) is not None

    @property
    def path(self) -> Path | None:
        """The file or folder that the source names, if it names one."""
        _, path, _ = self._around_path()
        return Path(path).expanduser() if path else None

    @property
    def files(self) -> list[Path]:
        """Whatever makes it another detector by changing."""
        if self.adapter == "mmdet3d":
            return [Path(path).expanduser() for path in config_and_checkpoint(self.source)]
        if self.path is None or self.path.is_dir():
            return [self.path] if self.path else []
        return [self.path, self.path.with_suffix(".txt")]

    def resolved(self) -> "Spec":
        """The same detector for a process in another folder. A path to nothing is left as it is."""
        if self.adapter == "mmdet3d":
            paths = [path.absolute() if path.exists() else path for path in self.files]
            return replace(self, source="=".join(map(str, paths)))
        if self.path is None or not self.path.exists():
            return self
        before, _, after = self._around_path()
        return replace(self, source=f"{before}{self.path.absolute()}{after}")

    def _around_path(self) -> tuple[str, str, str]:
        if self.adapter == "torchvision":
            name, equals, path = self.source.partition("=")
            return name + equals, path, ""
        if self.adapter == "mmdet3d":
            config, checkpoint = config_and_checkpoint(self.source)
            return f"{config}=", checkpoint, ""
        if self.adapter == "python":
            path, colon, name = self.source.rpartition(":")
            return ("", path, colon + name) if path.endswith(".py") else (self.source, "", "")
        return (self.source, "", "") if self.safe_over_http else ("", self.source, "")

    @property
    def short_name(self) -> str:
        if self.adapter == "python":
            name = self.source.rpartition(":")[2]
        elif self.adapter == "hf":
            name = PurePath(self.source).name or self.source
        elif self.adapter == "mmdet3d":
            name = self.files[0].stem
        else:
            name = self.path.stem if self.path else self.source or self.adapter
        view = self.view
        return (
            name
            + " mirrored" * view.mirror
            + f" at {view.scale:.0%}" * (view.scale != 1)
            + f" tiled {view.tiles}×{view.tiles}" * (view.tiles != 1)
        )


def is_hub_id(source: str) -> bool:
    """A source of this form is only ever looked up on the hub, even if a folder has its name."""
    return _HUB_ID.fullmatch(source) is not None and ".." not in source


def config_and_checkpoint(source: str) -> tuple[str, str]:
    if match := _CONFIG_AND_CHECKPOINT.fullmatch(source):
        return match[1], match[2]
    raise InputError(f"mmdet3d:{source} needs a config and a checkpoint: {EXAMPLES['mmdet3d']}")


def hub_id_in(source: str) -> str:
    """A model's page on the hub stands for its id."""
    return re.sub(r"^https://huggingface\.co/([^/]+/[^/]+)/?$", r"\1", source)


def parse_spec(text: str) -> Spec:
    if len(text) > MAX_LENGTH:
        raise InputError(f"a detector spec has at most {MAX_LENGTH} characters")
    adapter, colon, source = (part.strip() for part in text.partition(":"))
    adapter = adapter.lower()
    if adapter.partition("@")[0].rstrip() == GEOMETRIC:
        if adapter != GEOMETRIC or source:
            raise InputError(f"detector {text!r}: {GEOMETRIC} takes no model and no views")
        return Spec(GEOMETRIC, "")
    if not colon or adapter not in EXAMPLES:
        raise InputError(
            f"detector {text!r} must start with its kind, as in {', '.join(EXAMPLES.values())}"
        )
    view = View()
    while suffix := _LAST_VIEW.search(source):
        view = _with_view(view, suffix["name"].lower(), suffix["value"], text)
        source = source[: suffix.start()].rstrip()
    if not source:
        raise InputError(f"detector {text!r} names no model; write it like {EXAMPLES[adapter]}")
    if adapter == "hf":
        source = hub_id_in(source)
    if adapter == "mmdet3d":
        source = "=".join(config_and_checkpoint(source))
        if view != View():
            raise InputError(f"detector {text!r}: views are for image detectors")
    return Spec(adapter, source, view)


def _with_view(view: View, name: str, value: str | None, text: str) -> View:
    if name not in ("mirror", "scale", "tiles") or (name == "mirror") != (value is None):
        raise InputError(f"detector {text!r}: the views are @mirror, @scale=0.75 and @tiles=2")
    if getattr(view, name) != getattr(View(), name):
        raise InputError(f"detector {text!r} has @{name} twice")
    if value is None:
        return replace(view, mirror=True)
    value = value.strip()
    if name == "scale":
        if not re.fullmatch(r"\d*\.?\d+", value) or not MIN_SCALE <= float(value) <= MAX_SCALE:
            raise InputError(
                f"detector {text!r}: scale is a number from {MIN_SCALE:g} to {MAX_SCALE:g}"
            )
        return replace(view, scale=round(float(value), 2))
    if not value.isdecimal() or not 1 <= int(value) <= MAX_TILES:
        raise InputError(f"detector {text!r}: tiles is a whole number from 1 to {MAX_TILES}")
    return replace(view, tiles=int(value))
