from fuselabel.embedder_specs import parse_embedder
from fuselabel_workers.detectors.loading import explaining, load_once
from fuselabel_workers.embedders.interface import Embedder

# transformers runs timm's models too, from the same two files of data.
ADAPTERS = {"open_clip": "open_clip_models", "hf": "hub_models", "timm": "hub_models"}


def load_embedder(text: str) -> Embedder:
    """Load an embedder, or reuse it."""
    with explaining():
        spec = parse_embedder(text).resolved()
        is_timm_name = spec.adapter == "timm" and "/" not in spec.source
        source = f"timm/{spec.source}" if is_timm_name else spec.source
        module = f"embedders.{ADAPTERS[spec.adapter]}"
        embedder: Embedder = load_once(module, source, [spec.path] if spec.path else [])
        return embedder
