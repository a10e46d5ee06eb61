"""The text that names an embedder, as in `open_clip:ViT-B-32/laion2b_s34b_b79k`."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from fuselabel.detector_specs import MAX_LENGTH, hub_id_in, is_hub_id
from fuselabel.errors import InputError

EXTERNAL = "external"
DEFAULT_EMBEDDER = "open_clip:ViT-B-32/laion2b_s34b_b79k"
SUGGESTED = {
    DEFAULT_EMBEDDER: "CLIP ViT-B/32: quick, and can search by text",
    "hf:facebook/dinov2-small": "DINOv2 small: a small download, with no search by text",
    "open_clip:ViT-L-14-336/openai": "CLIP ViT-L/14, as VisLED was published: needs a GPU",
}
EXAMPLES = {
    "open_clip": DEFAULT_EMBEDDER,
    "hf": "hf:facebook/dinov2-small",
    "timm": "timm:resnet18.a1_in1k",
}

_NAME = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)


@dataclass(frozen=True)
class EmbedderSpec:
    adapter: str
    source: str

    def __str__(self) -> str:
        return f"{self.adapter}:{self.source}"

    @property
    def safe_over_http(self) -> bool:
        """Whether it only names a model on the hub, which is read as data."""
        if self.adapter == "timm" and _NAME.fullmatch(self.source):
            return ".." not in self.source
        return is_hub_id(self.source)

    @property
    def path(self) -> Path | None:
        """The file or folder that the source names, if it names one."""
        if self.safe_over_http:
            return None
        path = self.source.partition("=")[2] if self.adapter == "open_clip" else self.source
        return Path(path).expanduser() if path else None

    def resolved(self) -> "EmbedderSpec":
        """The same embedder for a process in another folder."""
        if self.path is None:
            return self
        before = self.source.partition("=")[0] + "=" if self.adapter == "open_clip" else ""
        return replace(self, source=f"{before}{self.path.absolute()}")


def parse_embedder(text: str) -> EmbedderSpec:
    if len(text) > MAX_LENGTH:
        raise InputError(f"an embedder spec has at most {MAX_LENGTH} characters")
    adapter, _, source = (part.strip() for part in text.partition(":"))
    adapter = adapter.lower().replace("-", "_")
    if adapter not in EXAMPLES or not source:
        raise InputError(
            f"embedder {text!r} must name its kind and model, as in {', '.join(EXAMPLES.values())}"
        )
    if adapter == "open_clip" and not (is_hub_id(source) or "=" in source):
        raise InputError(
            f"embedder {text!r} needs an architecture and its weights, as in {DEFAULT_EMBEDDER} "
            "or open_clip:ViT-B-32=weights.safetensors"
        )
    return EmbedderSpec(adapter, hub_id_in(source))
