"""On a CPU, networks run through OpenVINO: converted once for all image sizes, then cached."""

import copy
import hashlib
import inspect
import logging
import sys
import tempfile
import threading
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path

import openvino as ov
import torch

from fuselabel_workers.detectors import settings
from fuselabel_workers.detectors.interface import describe
from fuselabel_workers.detectors.runtime import checks, winograd
from fuselabel_workers.detectors.runtime.checks import Network, Tensors
from fuselabel_workers.detectors.weights import fingerprint

# Converting takes seconds, so the first frame, under each of three views, does not wait for it.
CALLS_BEFORE_CONVERTING = 3
# Small, to be quick, and unlike each other, so that a size baked into the trace shows.
TRACED_SIZE, CHECKED_SIZE = (256, 320), (352, 288)
LIBRARIES = ("openvino", "torch", "torchvision", "transformers", "timm", "ultralytics")

logger = logging.getLogger(__name__)


class CpuNetwork:
    def __init__(self, module: torch.nn.Module, key: str, resizable: bool) -> None:
        self._module = module
        self._resizable = resizable
        self._bfloat16 = checks.allows_half_precision(module) and _has_bfloat16()
        self._key = _cache_key(module, key, resizable, self._bfloat16)
        self._lock = threading.Lock()
        self._calls = 0
        self.compiled: Network | None = None

    @torch.no_grad()
    def __call__(self, *inputs: torch.Tensor) -> Tensors:
        with self._lock:
            rows = [self._run(row) for row in zip(*(t.split(1) for t in inputs), strict=True)]
        return rows[0] if len(rows) == 1 else tuple(map(torch.cat, zip(*rows, strict=True)))

    def _run(self, inputs: Tensors) -> Tensors:
        self._calls += 1
        try:
            if self._calls == 1 and self._path(inputs).is_file():
                self.compiled = _Compiled(_core().read_model(self._path(inputs)))
            elif self.compiled is None and self._calls == CALLS_BEFORE_CONVERTING + 1:
                self.compiled = self._convert(inputs)
            if self.compiled is not None:
                return self.compiled(*inputs)
        except Exception as error:
            logger.warning("OpenVINO failed, so PyTorch runs instead: %s", describe(error))
        outputs: Tensors = self._module(*inputs)
        return outputs

    def _path(self, inputs: Tensors) -> Path:
        size = "any" if self._resizable else "x".join(map(str, inputs[0].shape))
        return settings.cache_folder() / "compiled" / f"{self._key}-{size}.xml"

    def _convert(self, inputs: Tensors) -> Network:
        traced, checked, shapes = inputs, inputs, [list(tensor.shape) for tensor in inputs]
        if self._resizable:
            resize = torch.nn.functional.interpolate
            traced, checked = (resize(inputs[0], TRACED_SIZE),), (resize(inputs[0], CHECKED_SIZE),)
            shapes[0][2:] = -1, -1
        reference = self._module(*checked)
        with warnings.catch_warnings(action="ignore"):
            # A copy, since some modules remember tensors of their last run.
            trace = torch.jit.trace(copy.deepcopy(self._module), traced, check_trace=False)
            plain = ov.convert_model(trace, example_input=traced, input=shapes)
        _match_torchs_bicubic(plain)

        def verified(model: ov.Model, precision: str, tolerance: float) -> Network:
            model.set_rt_info(precision, "precision")
            compiled = _Compiled(model)
            checks.require_agreement(compiled(*checked), reference, tolerance)
            _save(model, self._path(inputs))
            return compiled

        if self._bfloat16:
            with suppress(RuntimeError, ValueError):
                return verified(plain, "bf16", checks.HALF_PRECISION_ERROR)
        with suppress(RuntimeError, ValueError):
            rewritten = plain.clone()
            winograd.rewrite(rewritten, [tensor.shape for tensor in inputs])
            return verified(rewritten, "f32", checks.FULL_PRECISION_ERROR)
        return verified(plain, "f32", checks.FULL_PRECISION_ERROR)


class _Compiled:
    def __init__(self, model: ov.Model) -> None:
        options = {
            "INFERENCE_PRECISION_HINT": model.get_rt_info("precision").astype(str),
            "INFERENCE_NUM_THREADS": settings.thread_count(),
            "PERFORMANCE_HINT": "LATENCY",
            # Several workers would all pin themselves to the first cores.
            "ENABLE_CPU_PINNING": False,
        }
        self._request = _core().compile_model(model, "CPU", options).create_infer_request()

    def __call__(self, *inputs: torch.Tensor) -> Tensors:
        arrays = [tensor.contiguous().numpy() for tensor in inputs]
        outputs = self._request.infer(arrays, share_inputs=True)
        return tuple(map(torch.from_numpy, outputs.to_tuple()))


def _match_torchs_bicubic(model: ov.Model) -> None:
    """With antialiasing torch changes its cubic, but the converter keeps the usual one."""
    for node in model.get_ops():
        if (
            node.get_type_name() == "Interpolate"
            and node.get_attributes()["mode"] == "bicubic_pillow"
        ):
            node.set_attribute("cube_coeff", -0.5)


@cache
def _core() -> ov.Core:
    return ov.Core()


def _has_bfloat16() -> bool:
    return "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def _cache_key(module: torch.nn.Module, *particulars: object) -> str:
    """Changes with the weights, with our code that shapes the graph, and with the libraries."""
    code = fingerprint(*map(Path, (inspect.getfile(type(module)), winograd.__file__, __file__)))
    used = {type(part).__module__.partition(".")[0] for part in module.modules()} | {"openvino"}
    versions = [sys.modules[name].__version__ for name in LIBRARIES if name in used]
    text = repr((type(module).__name__, code, versions, particulars))
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def _save(model: ov.Model, path: Path) -> None:
    """The .xml file arrives last, so another process never reads half a model."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            ov.save_model(model, draft, compress_to_fp16=False)
            draft.with_suffix(".bin").replace(path.with_suffix(".bin"))
            draft.replace(path)
    except (OSError, RuntimeError) as error:
        logger.warning("The converted model could not be cached: %s", describe(error))
