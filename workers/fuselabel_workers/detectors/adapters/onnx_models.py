"""ONNX exports of YOLO models, told apart by the shape of their output."""

import ast
from collections.abc import Callable, Sequence
from pathlib import Path

import onnxruntime
import torch

from fuselabel_workers.detectors import runtime, settings
from fuselabel_workers.detectors.adapters.yolo import YoloModel, from_anchors, from_final_rows
from fuselabel_workers.detectors.interface import Found, LoadError, Model, Pixels
from fuselabel_workers.detectors.weights import existing_file, fingerprint, names_beside, reading

Decoder = Callable[[torch.Tensor], list[Found]]

USUAL_SIZE = (640, 640)
INPUT_TYPES = {"tensor(float)": torch.float32, "tensor(float16)": torch.float16}


def load(source: str) -> Model:
    return OnnxModel(existing_file(source))


class OnnxModel(YoloModel):
    def __init__(self, path: Path) -> None:
        with reading(path, "an ONNX model"):
            self._session = _session(path)
        metadata = self._session.get_modelmeta().custom_metadata_map
        self._input, *others = self._session.get_inputs()
        shape = self._input.shape
        if others or len(shape) != 4 or shape[1] != 3 or self._input.type not in INPUT_TYPES:
            raise LoadError(f"{path.name} must take one float input of batch × 3 × height × width")
        if metadata.get("task", "detect") not in ("detect", "segment", "pose"):
            raise LoadError(f"{path.name} is a {metadata['task']} model, with no upright boxes")
        self.names = names_beside(path) or _listed(metadata.get("names"), path)
        self.version = fingerprint(path)
        self.resizable = not all(isinstance(length, int) for length in shape[2:])
        trained_size = ast.literal_eval(metadata.get("imgsz", str(USUAL_SIZE)))
        self.input_size = tuple(trained_size if self.resizable else shape[2:])
        self.stride = int(metadata.get("stride", self.stride))
        self._fixed_batch = shape[0] if isinstance(shape[0], int) else 1
        has_extras = metadata.get("task") in ("segment", "pose")
        self.network = lambda image: (self._output(image),)
        self._decode = self._layout(path, has_extras)

    def predict(self, images: Sequence[Pixels], scale: float) -> list[Found]:
        # One by one: many exports take no more, and some give outputs of differing lengths.
        predict_one = super().predict
        return [predict_one([image], scale)[0] for image in images]

    def decode(self, output: torch.Tensor) -> list[Found]:
        return self._decode(output)[:1]

    def _output(self, image: torch.Tensor) -> torch.Tensor:
        feed = image.to("cpu", INPUT_TYPES[self._input.type]).expand(self._fixed_batch, -1, -1, -1)
        output = self._session.run(None, {self._input.name: feed.contiguous().numpy()})[0]
        return torch.from_numpy(output).float()

    def _layout(self, path: Path, has_extras: bool) -> Decoder:
        """Run once on noise, since exports often leave their output's shape undeclared."""
        noise = torch.rand(1, 3, *self.input_size, generator=torch.Generator().manual_seed(0))
        output = self._output(noise)
        classes = len(self.names)
        if output.dim() == 2 and output.shape[1] == 7:
            return _from_numbered_rows
        if output.dim() == 3:
            transposed = output.shape[1] < output.shape[2] and not self._holds_final_rows(output)
            rows = output.mT if transposed else output
            if not transposed and self._holds_final_rows(rows) and not _in_fractions(rows):
                return from_final_rows
            # Anchors cover the input, unless the boxes are fractions of it or still undecoded.
            if rows[..., :2].max() > min(self.input_size) / 2:
                if rows.shape[2] == 4 + classes or (has_extras and rows.shape[2] > 4 + classes):
                    return lambda out: _from_class_scores(out.mT if transposed else out, classes)
                if rows.shape[2] == 5 + classes and not transposed:
                    return _from_objectness
        raise LoadError(
            f"{path.name} gives an output of shape {tuple(output.shape)}, which is no known YOLO "
            f"layout of boxes in pixels for {classes} classes; check the class names, or wrap the "
            "model in a class of your own (python:)"
        )

    def _holds_final_rows(self, rows: torch.Tensor) -> bool:
        """Such rows have a class number where others have a probability or a box."""
        if rows.shape[2] < 6:
            return False
        labels = rows[..., 5]
        few = rows.shape[1] < self.input_size[0] * self.input_size[1] / 100
        return few and bool(((labels == labels.round()) & (labels < len(self.names))).all())


def _session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = settings.thread_count()
    # Spinning threads would take the cores from the next detector of the bank.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    providers: list[object] = ["CPUExecutionProvider"]
    device = runtime.device()
    if device.type == "cuda" and "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        providers.insert(0, ("CUDAExecutionProvider", {"device_id": device.index}))
    return onnxruntime.InferenceSession(path, options, providers)


def _listed(names: str | None, path: Path) -> list[str]:
    if names is None:
        listing = path.with_suffix(".txt")
        raise LoadError(f"{path.name} holds no class names; list them, one a line, in {listing}")
    table = ast.literal_eval(names)
    return [str(name) for name in (table.values() if isinstance(table, dict) else table)]


def _in_fractions(rows: torch.Tensor) -> bool:
    return bool(rows.numel() and 0 < rows[..., :4].max() <= 2)


def _from_class_scores(rows: torch.Tensor, classes: int) -> list[Found]:
    """YOLOv8 and later: centre, size, then a score for each class."""
    return from_anchors(rows[:1, :, :4], rows[:1, :, 4 : 4 + classes])


def _from_objectness(rows: torch.Tensor) -> list[Found]:
    """YOLOv5 to v7: centre, size, objectness, then each class's probability given an object."""
    return from_anchors(rows[:1, :, :4], rows[:1, :, 4:5] * rows[:1, :, 5:])


def _from_numbered_rows(rows: torch.Tensor) -> list[Found]:
    """YOLOv7 with suppression built in: image number, x1, y1, x2, y2, class, score."""
    return from_final_rows(rows[rows[:, 0] == 0][None, :, [1, 2, 3, 4, 6, 5]])
