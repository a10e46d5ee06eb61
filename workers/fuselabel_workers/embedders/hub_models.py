"""transformers and timm: image encoders such as DINOv2, and pairs of towers such as SigLIP."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from fuselabel_workers.detectors import hub, runtime
from fuselabel_workers.detectors.adapters.transformers_models import (
    LOCAL_DATA_ONLY,
    TRAINING_ONLY,
    load_weights,
    read_config,
)
from fuselabel_workers.detectors.interface import LoadError, describe
from fuselabel_workers.detectors.weights import fingerprint
from fuselabel_workers.embedders.interface import Embedder, Vectors
from fuselabel_workers.embedders.towers import TowerEmbedder

# A classifier's checkpoint may have no pooling layer; its class token then serves.
MAY_LACK = rf"^pooler\.|{TRAINING_ONLY}"


def fetch(source: str) -> Path:
    return hub.model_folder(source)


def load(source: str) -> Embedder:
    folder = fetch(source)
    config = read_config(folder)
    is_known = type(config) in transformers.MODEL_MAPPING
    if not is_known or type(config) not in transformers.IMAGE_PROCESSOR_MAPPING:
        raise LoadError(f"{source} is a {config.model_type} model, which does not encode images")
    if config.is_encoder_decoder:
        raise LoadError(f"{source} is a {config.model_type} model, with no vector for an image")
    return HubEmbedder(source, folder)


class HubEmbedder(TowerEmbedder):
    def __init__(self, source: str, folder: Path) -> None:
        self._model, absent = load_weights(transformers.AutoModel, folder, MAY_LACK)
        has_pooler = not any(name.startswith("pooler.") for name in absent)
        has_text = hasattr(self._model, "get_text_features")
        tower = _Paired(self._model) if has_text else _Encoder(self._model, has_pooler)
        processor = transformers.AutoImageProcessor.from_pretrained(folder, **LOCAL_DATA_ONLY)
        super().__init__(
            tower,
            lambda image: processor(images=image, return_tensors="pt")["pixel_values"][0],
            fingerprint(folder / hub.WEIGHTS, folder / "config.json"),
        )
        self.no_text_reason = (
            self._load_tokenizer(folder)
            if has_text
            else f"{source} has no text tower; a CLIP or SigLIP model has one."
        )

    def _load_tokenizer(self, folder: Path) -> str | None:
        # Without its files, transformers makes a tokenizer that knows no word.
        if not any((folder / name).is_file() for name in hub.VOCABULARIES):
            return f"The model has none of a tokenizer's files ({', '.join(hub.VOCABULARIES)})."
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **LOCAL_DATA_ONLY)
        except Exception as error:
            return f"The model's tokenizer cannot be loaded: {describe(error)}"
        return None

    @torch.no_grad()
    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        if self.no_text_reason:
            raise LoadError(self.no_text_reason)
        # SigLIP reads the last position, so it needs the length that it was trained with.
        length = self._model.config.text_config.max_position_embeddings
        tokens = self._tokenizer(
            list(texts),
            padding="max_length",
            max_length=length,
            truncation=True,
            return_tensors="pt",
        )
        output = self._model.get_text_features(**tokens.to(runtime.device()))
        vectors: Vectors = output.pooler_output.float().cpu().numpy()
        return vectors


class _Paired(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        vectors: torch.Tensor = self.model.get_image_features(pixel_values=images).pooler_output
        return vectors


class _Encoder(torch.nn.Module):
    def __init__(self, model: Any, has_pooler: bool) -> None:
        super().__init__()
        self.model, self.has_pooler = model, has_pooler

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        output = self.model(pixel_values=images)
        pooled: torch.Tensor | None = output.get("pooler_output")
        if self.has_pooler and pooled is not None:
            return pooled
        states: torch.Tensor = output.last_hidden_state
        return states[:, 0] if states.ndim == 3 else states.mean(dim=(2, 3))
