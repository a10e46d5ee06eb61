"""Pushing frames: hash a batch, ask what the server lacks, send that in parallel, add the frames.

The server is the only record of what has been done, so a push that was cut short is run again.
"""

import hashlib
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from fuselabel.client.connection import (
    PATIENT,
    Connection,
    FailedCallError,
    encode,
    given,
)
from fuselabel.client.types import NewFrame, OnProgress, Problem, PushReport
from fuselabel.errors import InputError, TooLargeError

FIRST_BATCH, LARGEST_BATCH = 16, 512
HASHED_AT_ONCE = 16
IDS_PER_QUESTION = 10_000
POSSIBLE_NAME = re.compile(r"[^\x00-\x1f\x7f-\x9f\ud800-\udfff]{1,600}")
MAX_FILE_BYTES = 512 * 2**20
# A quarter of what the server takes in one request.
BYTES_PER_PUSH = 16 * 2**20
CHUNK_BYTES = 2**18
# Small files share a request, which would otherwise cost more than they do.
BUNDLE_BYTES, FEWEST_IN_BUNDLE, MOST_IN_BUNDLE = 4 * 2**20, 16, 256

Item = TypeVar("Item")


class File(NamedTuple):
    name: str
    read: Callable[[], bytes]


Store = Callable[[File], str]
"""Takes note of a file, and gives its media id."""


class Pending(NamedTuple):
    name: str
    describe: Callable[[Store], Mapping[str, Any]]


class Video(NamedTuple):
    name: str
    path: Path
    rate: float


class Known(msgspec.Struct):
    media: set[str]
    frames: dict[str, str]
    videos: list[dict[str, Any]]


class _Stored(msgspec.Struct):
    id: str | None
    error: str | None = None


class _StoredBundle(msgspec.Struct):
    files: list[_Stored]


class _Hashed(NamedTuple):
    media_id: str
    size: int
    file: File


@dataclass
class _Described:
    name: str
    body: bytes = b""
    files: dict[str, _Hashed] = field(default_factory=dict)
    error: str | None = None


def pending_of(frame: NewFrame) -> Pending:
    def read() -> bytes:
        return frame.file if isinstance(frame.file, bytes) else read_file(Path(frame.file))

    def describe(store: Store) -> Mapping[str, Any]:
        own_name = frame.name if isinstance(frame.file, bytes) else Path(frame.file).name
        fields = msgspec.structs.asdict(frame) | {"file": None}
        return {**fields, "media": store(File(own_name, read))}

    return Pending(frame.name, describe)


def read_file(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TooLargeError(f"larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    return path.read_bytes()


def chunks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, CHUNK_BYTES), b"")


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def in_batches(items: Iterable[Item], size: int, largest: int = 0) -> Iterator[list[Item]]:
    """They double up to `largest`, so that the first frames need not wait for hundreds more."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
        size = max(size, min(2 * size, largest))


class Pusher:
    def __init__(self, connection: Connection, project_id: int) -> None:
        self.connection, self.path = connection, f"/projects/{project_id}"
        self.report = PushReport()

    def push(
        self,
        items: Iterable[Pending | Video | Problem],
        *,
        total: int | None,
        workers: int,
        progress: OnProgress | None,
    ) -> PushReport:
        """Frames join the queue in the order given."""
        done = 0

        def advance() -> None:
            nonlocal done
            done += 1
            if progress:
                progress(done, total)

        with _pool(workers) as pool:
            for batch in in_batches(items, FIRST_BATCH, LARGEST_BATCH):
                frames: list[Pending] = []
                for item in batch:
                    if isinstance(item, Pending):
                        frames.append(item)
                        continue
                    self._push_frames(pool, workers, frames, advance)
                    frames = []
                    if isinstance(item, Video):
                        self._push_video(item)
                    else:
                        self.report.errors.append(item)
                    advance()
                self._push_frames(pool, workers, frames, advance)
        return self.report

    def ask(self, **question: object) -> Known:
        return self.connection.call("POST", f"{self.path}/files/known", Known, json=question)

    def has_any(self, names: Iterable[str]) -> bool:
        """Whether the project has a frame of one of these names."""
        possible = filter(POSSIBLE_NAME.fullmatch, names)
        return any(self.ask(names=some).frames for some in in_batches(possible, IDS_PER_QUESTION))

    def send(self, route: str, frames: Iterable[bytes]) -> None:
        """In as many requests as their size needs."""
        batch, size = list[bytes](), 0
        for frame in frames:
            if batch and (size + len(frame) > BYTES_PER_PUSH or len(batch) == LARGEST_BATCH):
                self._send(route, batch)
                batch, size = [], 0
            batch.append(frame)
            size += len(frame)
        if batch:
            self._send(route, batch)

    def _send(self, route: str, frames: Sequence[bytes]) -> None:
        body = {"frames": list(map(msgspec.Raw, frames))}
        self.report.add(self.connection.call("POST", f"{self.path}/{route}", PushReport, json=body))

    def _push_frames(
        self,
        pool: ThreadPoolExecutor,
        workers: int,
        pending: Sequence[Pending],
        advance: Callable[[], None],
    ) -> None:
        shares = in_batches(pending, min(len(pending) // workers + 1, HASHED_AT_ONCE))
        frames = list(chain.from_iterable(pool.map(lambda s: list(map(_describe, s)), shares)))
        files = {i: file for frame in frames if not frame.error for i, file in frame.files.items()}
        for ids in in_batches(list(files), IDS_PER_QUESTION):
            for media_id in self.ask(media=ids).media:
                del files[media_id]
        uploads: dict[str, Future[dict[str, str]]] = {}
        for bundle in _bundles(files.values(), workers):
            upload = pool.submit(self._upload, bundle)
            uploads |= {hashed.media_id: upload for hashed in bundle}
        for frame in frames:
            failures = (uploads[i].result().get(i) for i in frame.files if i in uploads)
            if error := frame.error or next(filter(None, failures), None):
                frame.error = error.removeprefix(f"{frame.name}: ")
                self.report.errors.append(Problem(frame.name, frame.error))
            advance()
        self.report.uploaded += sum(i not in upload.result() for i, upload in uploads.items())
        self.send("frames", (frame.body for frame in frames if not frame.error))

    def _upload(self, bundle: Sequence[_Hashed]) -> dict[str, str]:
        """Why each file failed that is itself to blame, by its media id."""
        files = [hashed.file for hashed in bundle]
        answers = self._upload_together(files) or map(self._upload_alone, files)
        return {
            media_id: f"{file.name}: {stored.error or 'it changed while it was read'}"
            for (media_id, _, file), stored in zip(bundle, answers, strict=True)
            if stored.id != media_id
        }

    def _upload_together(self, files: Sequence[File]) -> list[_Stored] | None:
        """None if they must go one by one, which shows who is to blame and suits a strict proxy."""
        if len(files) > 1:
            with suppress(InputError, OSError, UnicodeEncodeError, FailedCallError):
                body = msgspec.msgpack.encode([(file.name, file.read()) for file in files])
                path = f"{self.path}/files"
                return self.connection.call("POST", path, _StoredBundle, body=body).files
        return None

    def _upload_alone(self, file: File) -> _Stored:
        query = {"name": file.name}
        try:
            with _naming(file.name):
                return self.connection.call(
                    "POST", "/media", _Stored, query=query, body=file.read()
                )
        except InputError as error:
            return _Stored(None, str(error).removeprefix(f"{file.name}: "))

    def _push_video(self, video: Video) -> None:
        query = {"name": video.name, "rate": video.rate}
        try:
            with _naming(video.name):
                known = {**query, "digest": digest_of(video.path)}
                if known in self.ask(videos=[known]).videos:
                    self.report.videos_unchanged += 1
                    return
                body, path = partial(chunks_of, video.path), f"{self.path}/videos"
                self.report.add(
                    self.connection.call(
                        "POST", path, PushReport, query=query, body=body, timeout=PATIENT
                    )
                )
                self.report.uploaded += 1
        except InputError as error:
            message = str(error).removeprefix(f"{video.name}: ")
            self.report.errors.append(Problem(video.name, message))


def _bundles(files: Collection[_Hashed], workers: int) -> Iterator[list[_Hashed]]:
    """Shared among the workers, in order. A large file is alone in its bundle."""
    most = min(max(math.ceil(len(files) / workers), FEWEST_IN_BUNDLE), MOST_IN_BUNDLE)
    bundle, size = list[_Hashed](), 0
    for hashed in files:
        if bundle and (size + hashed.size > BUNDLE_BYTES or len(bundle) == most):
            yield bundle
            bundle, size = [], 0
        bundle.append(hashed)
        size += hashed.size
    if bundle:
        yield bundle


def _describe(pending: Pending) -> _Described:
    frame = _Described(pending.name)

    def store(file: File) -> str:
        with _naming(file.name):
            media_id = hashlib.sha256(content := file.read()).hexdigest()
        frame.files[media_id] = _Hashed(media_id, len(content), file)
        return media_id

    try:
        frame.body = encode(given(pending.describe(store)))
    except InputError as error:
        frame.error = str(error)
    return frame


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """One file's failure costs only its frame; a lost server or a full disk stops the push."""
    try:
        yield
    except (InputError, OSError, FailedCallError) as error:
        cause = (error.strerror if isinstance(error, OSError) else None) or str(error)
        raise InputError(f"{name}: {cause.removeprefix(f'{name}: ')}") from error


@contextmanager
def _pool(workers: int) -> Iterator[ThreadPoolExecutor]:
    """After Ctrl+C or an error, the uploads that have not begun are dropped."""
    pool = ThreadPoolExecutor(workers)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
