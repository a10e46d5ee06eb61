"""Embedders behind one interface. Model libraries are imported only when a spec needs them."""

from fuselabel_workers.embedders.interface import Embedder
from fuselabel_workers.embedders.loading import load_embedder
from fuselabel_workers.embedders.stream import embed_frames

__all__ = ["Embedder", "embed_frames", "load_embedder"]
