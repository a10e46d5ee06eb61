from collections.abc import Callable
from functools import partial

from fuselabel.embedder_specs import EmbedderSpec, parse_embedder
from fuselabel_workers.detectors.loading import explaining, import_adapter, load_once
from fuselabel_workers.embedders.interface import Embedder

# transformers runs timm's models too, from the same two files of data.
ADAPTERS = {"open_clip": "open_clip_models", "hf": "hub_models", "timm": "hub_models"}


def load_embedder(text: str) -> Embedder:
    """Load an embedder, or reuse it."""
    with explaining():
        spec = parse_embedder(text).resolved()
        embedder: Embedder = load_once(*_module_and_source(spec), [spec.path] if spec.path else [])
        return embedder


def downloader(text: str) -> Callable[[], object]:
    """What fetches the weights, in any thread. The libraries are imported in this one."""
    with explaining():
        module, source = _module_and_source(parse_embedder(text).resolved())
        return partial(import_adapter(module).fetch, source)


def _module_and_source(spec: EmbedderSpec) -> tuple[str, str]:
    is_timm_name = spec.adapter == "timm" and "/" not in spec.source
    return f"embedders.{ADAPTERS[spec.adapter]}", "timm/" * is_timm_name + spec.source
