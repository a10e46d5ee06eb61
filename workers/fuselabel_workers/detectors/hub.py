"""Fetch a model from the Hugging Face hub: its settings and safetensors weights, nothing else."""

from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError, RepositoryNotFoundError
from huggingface_hub.utils import disable_progress_bars

from fuselabel.detector_specs import is_hub_id
from fuselabel_workers.detectors.interface import LoadError, describe

WEIGHTS = "model.safetensors"
# Code, pickles and files that point at other files are never downloaded, so they cannot be loaded.
FILES = [
    WEIGHTS,
    "config.json",
    "preprocessor_config.json",
    "processor_config.json",
    "added_tokens.json",
    "merges.txt",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.json",
    "vocab.txt",
]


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
    return folder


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
