"""Fetch a model from the Hugging Face hub: its settings and safetensors weights, nothing else."""

import json
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError, RepositoryNotFoundError
from huggingface_hub.utils.tqdm import disable_progress_bars

from fuselabel.detector_specs import is_hub_id
from fuselabel_workers.detectors.interface import LoadError, describe

WEIGHTS = "model.safetensors"
VOCABULARIES = ("tokenizer.json", "vocab.json", "vocab.txt")
# Code, pickles and files that point at other files are never downloaded, so they cannot be loaded.
FILES = [
    WEIGHTS,
    "config.json",
    "preprocessor_config.json",
    "processor_config.json",
    "added_tokens.json",
    "merges.txt",
    "special_tokens_map.json",
    "tokenizer_config.json",
    *VOCABULARIES,
]
FILE_KEYS = (
    *("gguf_file", "merges", "merges_file", "tokenizer_file", "vocab", "vocab_file"),
    *("checkpoint_path", "file", "pretrained_path"),  # timm's
)
# Behind a prefix such as local-dir:, timm takes a model's name for a place.
NAME_KEYS = ("architecture", "backbone")


def model_folder(source: str) -> Path:
    """Find a hub id in the cache or download it. Any other source is a folder."""
    folder = _snapshot(source) if is_hub_id(source) else Path(source).expanduser().absolute()
    if not folder.is_dir():
        raise LoadError(
            f"{source} is neither a hub id such as facebook/detr-resnet-50 nor a folder"
        )
    for name in ("config.json", WEIGHTS):
        if not (folder / name).is_file():
            raise LoadError(
                f"{source} has no {name}; save the model with transformers' save_pretrained"
            )
    if is_hub_id(source):
        for path in folder.glob("*config.json"):
            json.loads(path.read_bytes(), object_hook=_refuse_references)
    return folder


def _refuse_references(settings: dict[str, Any]) -> dict[str, Any]:
    """With these, the libraries would fetch and run a compute kernel, or read a local path."""
    for key, value in settings.items():
        is_kernel = "implementation" in key and "/" in str(value)
        is_path = isinstance(value, str) and (
            key in FILE_KEYS or (key in NAME_KEYS and ":" in value)
        )
        if is_kernel or is_path or (key == "quantization_config" and value):
            raise LoadError(
                f"the model's setting {key!r} refers to code or files outside it; if you trust it, "
                "download it and name the folder"
            )
    return settings


def _snapshot(hub_id: str) -> Path:
    try:
        with disable_progress_bars():
            return Path(snapshot_download(hub_id, allow_patterns=FILES))
    except RepositoryNotFoundError as error:
        raise LoadError(
            f"the Hugging Face hub has no model {hub_id} that this machine may read (a private or "
            f"gated one needs HF_TOKEN; for a folder, write hf:./{hub_id})"
        ) from error
    except (LocalEntryNotFoundError, OSError) as error:
        raise LoadError(
            f"{hub_id} could not be downloaded from the Hugging Face hub "
            f"({describe(error.__cause__ or error)})"
        ) from error
