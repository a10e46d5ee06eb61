"""A batch of files with their detections, and detections that come after their frames."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeGuard

import msgspec
from pydantic import ValidationError

from fuselabel.errors import InputError, TooLargeError, describe
from fuselabel.folder_frames import places_by_name
from fuselabel.formats import video
from fuselabel.formats.archives import LABEL_SUFFIXES
from fuselabel.formats.files import read_json
from fuselabel.server.accounts.caller import Caller
from fuselabel.server.batches.known import media_by_name
from fuselabel.server.batches.parts import Part
from fuselabel.server.batches.schemas import BatchOptions, BatchResult
from fuselabel.server.batching import batches
from fuselabel.server.context import Server
from fuselabel.server.fields import MAX_FRAMES_PER_PUSH
from fuselabel.server.frames.files import photo_frame
from fuselabel.server.frames.ingest import add_frames
from fuselabel.server.frames.schemas import FrameError, Push, PushResult
from fuselabel.server.frames.videos import add_video, check_takes_videos
from fuselabel.server.imports.routes import plain_file_name
from fuselabel.server.imports.schemas import ImportOptions
from fuselabel.server.imports.service import import_path
from fuselabel.server.team.media import note_uploads

FRAMES_PER_TRANSACTION = 100
MAX_FRAMES_PART_BYTES = 64 * 2**20


class _Listed(msgspec.Struct):
    frames: list[dict[str, Any]]


def add_detections(
    server: Server, *, project_id: int, frames: Sequence[Mapping[str, Any]]
) -> PushResult:
    total = PushResult()
    for batch in batches(frames, 10 * FRAMES_PER_TRANSACTION):
        names = [name if _is_text(name := frame.get("name")) else "" for frame in batch]
        with server.database.read() as session:
            media = media_by_name(session, project_id=project_id, names=names)
        bodies = []
        for name, frame in zip(names, batch, strict=True):
            if name not in media:
                total.errors.append(FrameError(name[:600], "the project has no frame of this name"))
            elif frame.keys() != {"name", "detections"}:
                total.errors.append(FrameError(name, "give `name` and `detections`, and no more"))
            else:
                bodies.append({**frame, "media": media[name]})
        total.add(_push(server, project_id, bodies, None))
    return total


def add_batch(
    server: Server, *, project_id: int, caller: Caller, parts: Sequence[Part], options: BatchOptions
) -> BatchResult:
    """What is wrong with the request is refused first; after that a bad file costs only itself."""
    files, listed, results = _sort(parts, options)
    result, prefix = BatchResult(), options.prefix or ""
    stills = [part for part in files if Path(part.file_name).suffix.lower() not in video.SUFFIXES]
    places = places_by_name([part.file_name for part in stills], top="") if options.scene else {}
    for batch in batches(stills, FRAMES_PER_TRANSACTION):
        bodies = []
        for part in batch:
            name, (_, index) = prefix + part.file_name, places.get(part.file_name, (None, None))
            frame = photo_frame(server, path=part.path, name=name, scene=options.scene, index=index)
            fields = listed.pop(part.file_name, {})
            if isinstance(frame, FrameError):
                result.errors.append(frame)
                continue
            own = {"name": name, "media": frame.media}
            bodies.append({"scene": frame.scene, "index": frame.index, **fields, **own})
        with server.database.write() as session:
            note_uploads(session, caller=caller, media_ids={body["media"] for body in bodies})
        result.add(_push(server, project_id, bodies, caller))
    result.errors += [FrameError(name, "no `media` part has this name") for name in listed]
    videos = [part for part in files if Path(part.file_name).suffix.lower() in video.SUFFIXES]
    failed = set()
    for part in videos:
        name = prefix + part.file_name
        try:
            check_takes_videos(server, project_id=project_id)
            added = add_video(
                server, project_id=project_id, path=part.path, name=name, rate=options.rate
            )
            result.add(added)
            if added.errors:
                failed.add(name)
        except InputError as error:
            result.errors.append(FrameError(name, str(error).removeprefix(f"{name}: ")))
    # A frame that was refused must not lend its detections to another of the same name.
    failed |= {error.name for error in result.errors}
    sent = {prefix + part.file_name for part in stills}
    for source, chosen in results:
        try:
            report = import_path(
                server.database,
                project_id=project_id,
                user_id=caller.id,
                source=source,
                options=chosen,
                folder=source if source.is_dir() else source.parent,
                only=sent if files and not videos else None,
                without=failed,
            )
        except InputError as error:
            result.errors.append(FrameError(f"detections.{chosen.detector}", str(error)))
        else:
            result.detected += report.imported
            result.errors += [*report.errors, *report.unmatched]
            result.notes += report.notes
    return result


def _sort(
    parts: Sequence[Part], options: BatchOptions
) -> tuple[list[Part], dict[str, dict[str, Any]], list[tuple[Path, ImportOptions]]]:
    files, listed, by_detector = [], dict[str, dict[str, Any]](), defaultdict(list)
    for part in parts:
        field, _, detector = part.field.partition(".")
        if part.field == "frames":
            listed |= _read_listed(part)
        elif field not in ("media", "detections"):
            raise InputError(f"{part.field!r}: a part is named media, frames or detections")
        elif not part.file_name:
            raise InputError(f"{part.field}: must be a file; with curl, put @ before its path")
        elif field == "media":
            files.append(part)
        elif detector or options.detector:
            by_detector[detector or options.detector].append(part)
        else:
            raise InputError("detections: say whose they are, with `detector` or `detections.NAME`")
    if len(files) > MAX_FRAMES_PER_PUSH:
        raise TooLargeError(f"The batch has more than the limit of {MAX_FRAMES_PER_PUSH:,} files.")
    if not (files or by_detector):
        raise InputError("The batch has no `media` or `detections` part.")
    try:
        chosen = [
            ImportOptions(detector=d, prefix=options.prefix, photos=False) for d in by_detector
        ]
    except ValidationError as error:
        raise InputError(describe(error.errors())) from None
    return files, listed, list(zip(map(_gather, by_detector.values()), chosen, strict=True))


def _read_listed(part: Part) -> dict[str, dict[str, Any]]:
    if part.path.stat().st_size > MAX_FRAMES_PART_BYTES:
        raise TooLargeError(f"frames: larger than the limit of {MAX_FRAMES_PART_BYTES >> 20} MiB")
    try:
        frames = read_json(part.path, _Listed).frames
    except InputError as error:
        raise InputError(f"frames: {error}") from None
    listed = {frame["name"]: frame for frame in frames if _is_text(frame.get("name"))}
    if len(listed) < len(frames):
        raise InputError("frames: each needs a `name` of its own, which is its file's")
    return listed


def _gather(parts: Sequence[Part]) -> Path:
    """One detector's files, under their own names, since some formats match frames by those."""
    folder = parts[0].path.with_suffix(".results")
    folder.mkdir()
    for part in parts:
        if (path := folder / plain_file_name(part.file_name)).exists():
            raise InputError(f"{part.field}: two files are named {path.name}")
        if len(parts) > 1 and not path.name.lower().endswith(LABEL_SUFFIXES):
            raise InputError(f"{part.field}: {path.name} is no label file; send an archive alone")
        part.path.rename(path)
    return path if len(parts) == 1 else folder


def _push(
    server: Server, project_id: int, bodies: list[dict[str, Any]], pusher: Caller | None
) -> PushResult:
    frames = Push.model_validate({"frames": bodies}).frames
    with server.database.write() as session:
        return add_frames(session, project_id=project_id, frames=frames, pusher=pusher)


def _is_text(name: object) -> TypeGuard[str]:
    """Both databases can compare it, and JSON can hold it."""
    return isinstance(name, str) and not re.search("[\0\ud800-\udfff]", name)
