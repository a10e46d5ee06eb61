"""open_clip: `ARCHITECTURE/TAG` for published weights, or `ARCHITECTURE=FILE` for your own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import open_clip
import torch
from huggingface_hub.utils.tqdm import disable_progress_bars

from fuselabel_workers.detectors import runtime
from fuselabel_workers.detectors.interface import LoadError, describe
from fuselabel_workers.detectors.weights import existing_file, fingerprint, reading
from fuselabel_workers.embedders.interface import Embedder, Vectors
from fuselabel_workers.embedders.towers import TowerEmbedder


def fetch(source: str) -> Path:
    architecture, weights, published = _look_up(source)
    if not published:
        return existing_file(weights)
    try:
        with disable_progress_bars():
            return Path(open_clip.download_pretrained(published))
    except OSError as error:
        raise LoadError(
            f"the weights {weights} of {architecture} could not be downloaded ({describe(error)})"
        ) from error


def load(source: str) -> Embedder:
    architecture, weights, published = _look_up(source)
    path, quick_gelu = fetch(source), published.get("quick_gelu", False)
    return OpenClip(architecture, weights if published else str(path), path, quick_gelu=quick_gelu)


def _look_up(source: str) -> tuple[str, str, dict[str, Any]]:
    """The architecture, the tag or file, and what open_clip knows of a tag."""
    is_own = "=" in source
    architecture, _, weights = source.partition("=" if is_own else "/")
    # Other names would make open_clip fetch settings, or read a folder.
    if architecture not in open_clip.list_models():
        raise LoadError(f"open_clip has no architecture {architecture!r}; try ViT-B-32 or ViT-L-14")
    published = {} if is_own else open_clip.get_pretrained_cfg(architecture, weights)
    # open_clip would take a tag that it does not know for a file.
    if not (is_own or published):
        tags = ", ".join(open_clip.list_pretrained_tags_by_model(architecture)) or "none"
        raise LoadError(f"open_clip has no weights {weights!r} for {architecture}; it has: {tags}")
    return architecture, weights, published


class OpenClip(TowerEmbedder):
    def __init__(self, architecture: str, pretrained: str, path: Path, *, quick_gelu: bool) -> None:
        with reading(path, f"weights for {architecture}"):
            # OpenAI's weights need their own activation, which open_clip would only warn about.
            model, _, prepare = open_clip.create_model_and_transforms(
                architecture, pretrained, force_quick_gelu=quick_gelu
            )
        self._model = model.eval().to(runtime.device())
        super().__init__(_ImageTower(self._model), prepare, f"{architecture} {fingerprint(path)}")
        try:
            self._tokenize = open_clip.get_tokenizer(architecture)
        except Exception as error:
            self.no_text_reason = f"The model's tokenizer cannot be loaded: {describe(error)}"

    @torch.no_grad()
    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        tokens = self._tokenize(list(texts)).to(runtime.device())
        vectors: Vectors = self._model.encode_text(tokens).float().cpu().numpy()
        return vectors


class _ImageTower(torch.nn.Module):
    """Without the text tower, which converting and halving would only copy."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.visual = model.get_submodule("visual")

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        output = self.visual(images)
        # Captioning models give their tokens too.
        vectors: torch.Tensor = output[0] if isinstance(output, tuple) else output
        return vectors
