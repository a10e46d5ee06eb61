"""On a GPU, networks run in half precision, and shapes that recur are replayed as CUDA graphs."""

import logging
import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.weak import WeakTensorKeyDictionary

from fuselabel_workers.detectors.interface import describe
from fuselabel_workers.detectors.runtime import checks
from fuselabel_workers.detectors.runtime.checks import Network, Tensors
from fuselabel_workers.detectors.runtime.halving import halved

# Every new shape costs cuDNN a search and us a capture, so batches come in two sizes: this, and 1.
CHUNK = 8
MAX_GRAPHS = 64

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Graph:
    graph: torch.cuda.CUDAGraph
    inputs: Tensors
    outputs: Tensors
    borrowed: list[torch.Tensor]

    def __call__(self, inputs: Tensors) -> Tensors:
        for slot, tensor in zip(self.inputs, inputs, strict=True):
            slot.copy_(tensor)
        self.graph.replay()
        return tuple(output.to(torch.float32, copy=True) for output in self.outputs)


class _Borrowed(TorchDispatchMode):
    """Collects the tensors that a run reads but did not make.

    A graph holds only their addresses, and models drop cached anchors when the size changes.
    """

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.tensors: list[torch.Tensor] = []
        self._made = WeakTensorKeyDictionary()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        read = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        self.tensors += [tensor for tensor in read if tensor not in self._made]
        result = func(*args, **kwargs or {})
        for each in tree_leaves(result):
            if isinstance(each, torch.Tensor):
                self._made[each] = True
        return result


class CudaNetwork:
    def __init__(self, module: torch.nn.Module) -> None:
        self._module = module
        self._untried = checks.allows_half_precision(module)
        self._lock = threading.Lock()
        self._seen: Counter[torch.Size] = Counter()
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
            try:
                parts = [self._run(chunk) for chunk in chunks]
            except torch.OutOfMemoryError:
                self.graphs.clear()  # Their memory is better spent on the retry.
                raise
        return parts[0] if len(parts) == 1 else tuple(map(torch.cat, zip(*parts, strict=True)))

    def _try_half_precision(self, inputs: Tensors) -> None:
        original = self._module
        reference = original(*inputs)
        try:
            self._module, self.half = halved(original, inputs), True
            checks.require_agreement(self._forward(inputs), reference, checks.HALF_PRECISION_ERROR)
        except Exception as error:
            logger.warning("Half precision failed, so float32 is used: %s", describe(error))
            self._module, self.half = original, False
        self._untried = False

    def _run(self, inputs: Tensors) -> Tensors:
        shape = inputs[0].shape
        self._seen[shape] += 1
        if self._seen[shape] == 2 and self._capturable and len(self.graphs) < MAX_GRAPHS:
            try:
                self.graphs[shape] = self._capture(inputs)
            except RuntimeError as error:
                logger.info("The network cannot be captured as a graph: %s", describe(error))
                self._capturable = False
        if shape in self.graphs:
            return self.graphs[shape](inputs)
        return tuple(output.float() for output in self._forward(inputs))

    def _capture(self, inputs: Tensors) -> _Graph:
        slots = tuple(tensor.clone() for tensor in inputs)
        graph = torch.cuda.CUDAGraph()
        # Graphs run one at a time and their outputs are copied at once, so they can share memory.
        pool = next((each.graph.pool() for each in self.graphs.values()), None)
        self._stream.wait_stream(torch.cuda.current_stream())
        # torch.cuda.graph would also collect garbage and empty the allocator, at every capture.
        with torch.cuda.stream(self._stream):
            self._forward(slots)  # What the model caches for this shape must not lie in the pool.
            graph.capture_begin(pool, capture_error_mode="thread_local")
            try:
                with _Borrowed() as borrowed:
                    outputs = self._forward(slots)
            finally:
                graph.capture_end()
        torch.cuda.current_stream().wait_stream(self._stream)
        return _Graph(graph, slots, outputs, borrowed.tensors)

    def _forward(self, inputs: Tensors) -> Tensors:
        with torch.autocast("cuda", torch.float16, enabled=self.half, cache_enabled=False):
            outputs: Tensors = self._module(*inputs)
        return outputs


def one_ahead(
    network: Network, batches: Iterable[Tensors], device: torch.device
) -> Iterator[Tensors]:
    """Yield each batch's outputs once the next batch has been started on a stream of its own."""
    ours, background = torch.cuda.current_stream(device), _background_stream(device)
    running: deque[tuple[Tensors, torch.cuda.Event]] = deque()

    def oldest() -> Tensors:
        outputs, done = running.popleft()
        ours.wait_event(done)
        return outputs

    for batch in batches:
        background.wait_stream(ours)
        with torch.cuda.stream(background):
            outputs = network(*batch)
        # The allocator must know of each tensor that is used outside the stream that made it.
        for tensors, stream in ((batch, background), (outputs, ours)):
            for tensor in tensors:
                if tensor.is_cuda:
                    tensor.record_stream(stream)
        running.append((outputs, background.record_event()))
        if len(running) > 1:
            yield oldest()
    while running:
        yield oldest()


@cache
def _background_stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)
