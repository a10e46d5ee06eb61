"""What the server and its model workers say to each other, as MessagePack over HTTP."""

from typing import Annotated, Self

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from fuselabel.errors import InputError

CONTENT_TYPE = "application/msgpack"
HEARTBEAT_SECONDS = 5
MAX_COORDINATE = 10_000_000
MAX_DIMENSIONS = 4096
Id = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Count = Annotated[int, Meta(ge=1, le=1000)]
Matrix = list[list[float]]


class Heartbeat(Struct):
    worker: str
    queue: str
    device: str
    job_ids: list[Id]
    frames_per_second: float | None
    runs_mmdet3d: bool = False


class Claim(Struct):
    frames: Count
    avoid_projects: list[Id] = []
    frames_to_embed: Count = 1
    runs_mmdet3d: bool = False


class Model(Struct):
    detector_id: Id
    spec: str
    version: str | None
    prompts: list[str]
    is_classifier: bool


class LoadWork(Struct, tag=True):
    job_id: Id
    models: list[Model]


class RigCamera(Struct):
    name: str
    media_id: str
    intrinsics: Matrix
    camera_from_lidar: Matrix
    distortion: list[float]


class RigSweep(Struct):
    media_id: str
    seconds_before: float
    frame_from_sweep: Matrix


class Rig(Struct):
    cameras: list[RigCamera]
    sweeps: list[RigSweep]
    """The newest first."""


class FrameWork(Struct):
    job_id: Id
    media_id: str
    detector_ids: list[Id]
    rig: Rig | None = None
    """Every lidar frame has one."""


class DetectWork(Struct, tag=True):
    project_id: Id
    models: list[Model]
    frames: list[FrameWork]
    is_retry: bool
    has_colleagues: bool
    """Whether another model worker is alive."""


class Ask(Struct):
    """A detector to show a doubtful box to, and which of its own labels would agree."""

    detector_id: Id
    labels: list[int]
    min_score: float


class Doubt(Struct):
    box: list[float]
    class_id: Id
    backers: dict[Id, float]
    asks: list[Ask]


class LookWork(Struct, tag=True):
    job_id: Id
    media_id: str
    models: list[Model]
    """In the order to ask them."""
    doubts: list[Doubt]


class ClassifyWork(Struct, tag=True):
    job_id: Id
    media_id: str
    models: list[Model]
    boxes: dict[Id, list[float]]


class LoadEmbedderWork(Struct, tag=True):
    job_id: Id
    spec: str


class EmbeddingModel(Struct):
    spec: str
    version: str | None


class PhotoWork(Struct):
    job_id: Id
    media_ids: list[str]
    """Those of one frame's photos that have no vector yet."""


class EmbedWork(Struct, tag=True):
    project_id: Id
    model: EmbeddingModel
    frames: list[PhotoWork]
    is_retry: bool
    has_colleagues: bool


class TextWork(Struct, tag=True):
    job_id: Id
    model: EmbeddingModel
    texts: list[str]


BatchWork = DetectWork | EmbedWork
Work = BatchWork | LoadWork | LookWork | ClassifyWork | LoadEmbedderWork | TextWork


class Loaded(Struct):
    detector_id: Id
    classes: list[str] = []
    version: str | None = None
    uses_prompts: bool = False
    error: str | None = None
    takes_scans: bool = False


class Arrays(Struct):
    """A detector's output on one frame, little-endian: boxes float64, the rest float32."""

    boxes: bytes
    labels: bytes
    scores: bytes
    distributions: bytes

    @classmethod
    def of(cls, boxes: NDArray[np.generic], *others: NDArray[np.generic] | None) -> Self:
        rest = (b"" if array is None else array.astype("<f4").tobytes() for array in others)
        return cls(boxes.astype("<f8").tobytes(), *rest)

    def checked(self, class_count: int, box_length: int) -> tuple[NDArray[np.floating], ...]:
        """Return boxes, labels, scores and distributions; the last may be empty."""
        fields = (self.labels, self.scores, self.distributions)
        boxes = np.frombuffer(self.boxes, "<f8")
        labels, scores, distributions = (np.frombuffer(field, "<f4") for field in fields)
        count = len(labels)
        if (len(boxes), len(scores)) != (box_length * count, count):
            raise InputError("its boxes, labels and scores differ in number")
        if len(distributions) not in (0, count * class_count):
            raise InputError("its distributions do not match its classes")
        if ((labels < 0) | (labels >= class_count)).any():
            raise InputError("it gave a label that is not among its classes")
        finite = np.isfinite(scores).all() and np.isfinite(distributions).all()
        if not (finite and (np.abs(boxes) <= MAX_COORDINATE).all()):
            raise InputError("it gave numbers that are not finite, or boxes far outside any frame")
        return boxes, labels, scores, distributions


class Result(Struct):
    detector_id: Id
    found: Arrays | None
    error: str | None
    seconds: float
    by_camera: dict[str, Arrays] | None = None
    """In place of `found`, from an image detector on a lidar frame."""


class FrameReport(Struct):
    job_id: Id
    results: list[Result]


class Vote(Struct):
    detector_id: Id
    class_id: Id
    box: Annotated[list[float], Meta(min_length=4, max_length=4)]
    score: float


class LookReport(Struct):
    votes: list[Vote]
    error: str | None


class EmbedderLoaded(Struct):
    version: str | None = None
    dimensions: Annotated[int, Meta(ge=0, le=2**20)] = 0
    no_text_reason: str | None = None
    error: str | None = None


class PhotoReport(Struct):
    job_id: Id
    vectors: dict[str, bytes]
    """By media id, as little-endian float32."""
    error: str | None


class TextReport(Struct):
    vectors: dict[str, bytes]
    errors: dict[str, str]


class CropReport(Struct):
    crop_id: Id
    results: list[Result]
