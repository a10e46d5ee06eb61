"""On a GPU, networks run in half precision, and shapes that recur are replayed as CUDA graphs."""

import copy
import logging
import threading
from collections import Counter
from dataclasses import dataclass

import torch

from fuselabel_workers.detectors import settings
from fuselabel_workers.detectors.interface import describe
from fuselabel_workers.detectors.runtime import checks
from fuselabel_workers.detectors.runtime.checks import Tensors
from fuselabel_workers.detectors.runtime.folding import fold_batch_norms

# Every new shape costs cuDNN a search and us a capture, so batches come in two sizes: this, and 1.
CHUNK = 8
MAX_GRAPHS = 64

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Graph:
    graph: torch.cuda.CUDAGraph
    inputs: Tensors
    outputs: Tensors

    def __call__(self, inputs: Tensors) -> Tensors:
        for slot, tensor in zip(self.inputs, inputs, strict=True):
            slot.copy_(tensor)
        self.graph.replay()
        return tuple(output.to(torch.float32, copy=True) for output in self.outputs)


class CudaNetwork:
    def __init__(self, module: torch.nn.Module) -> None:
        self._module = module
        self._untried = not settings.full_precision()
        self._lock = threading.Lock()
        self._seen: Counter[torch.Size] = Counter()
        # Graphs run one at a time and their outputs are copied at once, so they can share memory.
        self._pool = torch.cuda.graph_pool_handle()
        self._stream = torch.cuda.Stream(next(module.parameters()).device)
        self._capturable = True
        self.half = False
        self.graphs: dict[torch.Size, _Graph] = {}

    @torch.no_grad()
    def __call__(self, *inputs: torch.Tensor) -> Tensors:
        count = len(inputs[0])
        sizes = [CHUNK] * (count // CHUNK) + [1] * (count % CHUNK)
        with self._lock, torch.cuda.device(inputs[0].device):
            if self._untried:
                self._try_half_precision(tuple(tensor[:1] for tensor in inputs))
            chunks = zip(*(tensor.split(sizes) for tensor in inputs), strict=True)
            parts = [self._run(chunk) for chunk in chunks]
        return parts[0] if len(parts) == 1 else tuple(map(torch.cat, zip(*parts, strict=True)))

    def _try_half_precision(self, inputs: Tensors) -> None:
        original = self._module
        reference = original(*inputs)
        try:
            self._module, self.half = _halved(original, inputs), True
            checks.require_agreement(self._forward(inputs), reference, checks.HALF_PRECISION_ERROR)
        except Exception as error:
            logger.warning("Half precision failed, so float32 is used: %s", describe(error))
            self._module, self.half = original, False
        self._untried = False

    def _run(self, inputs: Tensors) -> Tensors:
        shape = inputs[0].shape
        if shape in self.graphs:
            return self.graphs[shape](inputs)
        self._seen[shape] += 1
        if self._seen[shape] > 1 and self._capturable and len(self.graphs) < MAX_GRAPHS:
            try:
                self.graphs[shape] = self._capture(inputs)
                return self.graphs[shape](inputs)
            except torch.OutOfMemoryError:
                self.graphs.clear()
                self._capturable = False
            except RuntimeError as error:
                logger.info("The network cannot be captured as a graph: %s", describe(error))
                self._capturable = False
        return tuple(output.float() for output in self._forward(inputs))

    def _capture(self, inputs: Tensors) -> _Graph:
        slots = tuple(tensor.clone() for tensor in inputs)
        graph = torch.cuda.CUDAGraph()
        self._stream.wait_stream(torch.cuda.current_stream())
        # torch.cuda.graph would also collect garbage and empty the allocator, at every capture.
        with torch.cuda.stream(self._stream):
            if not self.graphs:
                self._forward(slots)  # The libraries set up each stream on its first use.
            graph.capture_begin(self._pool, capture_error_mode="thread_local")
            try:
                outputs = self._forward(slots)
            finally:
                graph.capture_end()
        torch.cuda.current_stream().wait_stream(self._stream)
        return _Graph(graph, slots, outputs)

    def _forward(self, inputs: Tensors) -> Tensors:
        with torch.autocast("cuda", torch.float16, enabled=self.half, cache_enabled=False):
            outputs: Tensors = self._module(*inputs)
        return outputs


def _halved(module: torch.nn.Module, example: Tensors) -> torch.nn.Module:
    """A copy whose heavy layers hold the weights that autocast would make at every call."""
    module = copy.deepcopy(module)
    fold_batch_norms(module, example)
    for layer in module.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.to(torch.float16, memory_format=torch.channels_last)
        elif isinstance(layer, torch.nn.Linear):
            layer.half()
    return module
