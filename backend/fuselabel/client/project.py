"""A server, and one project on it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Generic, Literal, Self, TypeVar

import msgspec

from fuselabel.client.connection import PATIENT, Connection, encode, given
from fuselabel.client.downloads import download
from fuselabel.client.pushing import Pusher, pending_of
from fuselabel.client.types import (
    Detection,
    ExportReport,
    Frame,
    ImportReport,
    Kind,
    NewFrame,
    Object,
    OnProgress,
    PathLike,
    Problem,
    ProjectDetails,
    ProjectSummary,
    PushReport,
    Task,
)
from fuselabel.errors import InputError, NotFoundError

Item = TypeVar("Item")
UPLOADS_AT_ONCE = 8
PAGE_SIZE = 1000


class _Page(msgspec.Struct, Generic[Item]):
    items: list[Item]
    next_cursor: str | None


class Client:
    """`url` and `token` default to FUSELABEL_URL and FUSELABEL_TOKEN.

    A call that finds the server away is tried `retries` more times, with growing pauses.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *, retries: int = 6):
        self.connection = Connection(url, token, retries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.http.close()

    def projects(self) -> list[ProjectSummary]:
        return list(_pages(self.connection, "/projects", _Page[ProjectSummary], {}))

    def project(self, name_or_id: str | int | None = None) -> "Project":
        """With no name, the only project that there is."""
        if isinstance(name_or_id, int):
            return Project(self.connection, name_or_id)
        projects = self.projects()
        matches = [p for p in projects if name_or_id in (None, p.name, str(p.id))]
        if len(matches) == 1:
            return Project(self.connection, matches[0].id)
        choices = ", ".join(f"{p.id} ({p.name})" for p in matches or projects) or "none"
        if matches:
            raise InputError(f"Choose one project by its id or name: {choices}.")
        named = f" {name_or_id!r}" if name_or_id else ""
        raise NotFoundError(f"There is no project{named}. This token's projects: {choices}.")

    def create_project(
        self,
        name: str,
        *,
        kind: Kind = "image",
        classes: Sequence[str] = (),
        detectors: Sequence[str] | None = None,
    ) -> "Project":
        """`detectors` names external ones that know every class. Left out: the default models."""
        bank = None if detectors is None else [{"name": n, "kind": "external"} for n in detectors]
        body = given({"name": name, "kind": kind, "classes": classes, "detectors": bank})
        made = self.connection.call(
            "POST", "/projects", ProjectDetails, json=body, repeatable=False
        )
        return Project(self.connection, made.id)


class Project:
    def __init__(self, connection: Connection, project_id: int) -> None:
        self._connection, self._path, self.id = connection, f"/projects/{project_id}", project_id
        details = self.details()
        self.name, self.kind = details.name, details.kind

    def __repr__(self) -> str:
        return f"<Project {self.id} {self.name!r}>"

    def details(self) -> ProjectDetails:
        """Its classes and detectors, as they are now."""
        return self._connection.call("GET", self._path, ProjectDetails)

    def delete(self) -> None:
        """With all its labels, for good."""
        self._connection.call("DELETE", self._path, type(None), repeatable=False)

    def add_class(self, name: str) -> None:
        path, body = f"{self._path}/classes", {"name": name}
        self._connection.call("POST", path, ProjectDetails, json=body, repeatable=False)

    def add_detector(self, name: str, classes: Sequence[str] | None = None) -> None:
        """An external one, unless the bank has it. It abstains on the classes it does not list."""
        if name not in (detector.name for detector in self.details().detectors):
            path, body = f"{self._path}/detectors", {"name": name, "classes": classes}
            body["kind"] = "external"
            self._connection.call("POST", path, object, json=given(body), repeatable=False)

    def progress(self) -> dict[str, Any]:
        return self._connection.call("GET", f"{self._path}/progress", dict[str, Any])

    def insights(self) -> dict[str, Any]:
        return self._connection.call("GET", f"{self._path}/insights", dict[str, Any])

    def frames(
        self, *, status: str | None = None, scene: str | None = None, search: str | None = None
    ) -> Iterator[Frame]:
        query = {"status": status, "scene": scene, "search": search}
        return _pages(self._connection, f"{self._path}/frames", _Page[Frame], query)

    def media(self, frame: Frame) -> bytes:
        """The frame's file, as it was pushed."""
        return self._connection.fetch(f"/media/{frame.media}/original")

    def next(self) -> Task | None:
        """Lease the next frame. None if no frame is ready."""
        answer: Any = Task | None
        task: Task | None = self._connection.call("POST", f"{self._path}/next", answer)
        return task

    def open(self, frame_id: int) -> Task:
        return self._connection.call("POST", f"/frames/{frame_id}/open", Task)

    def submit(self, task: Task, objects: Sequence[Object] | None = None) -> int:
        """The task's own objects, unless others are given. Returns the new revision's number.

        Raises ConflictError if someone else has submitted the frame since.
        """
        body = {
            "base_revision": task.frame.revision,
            "objects": task.objects if objects is None else objects,
        }
        path = f"/frames/{task.frame.id}/annotation"
        return int(self._connection.call("PUT", path, dict[str, Any], json=body)["revision"])

    def push(
        self,
        frames: Iterable[NewFrame],
        *,
        workers: int = UPLOADS_AT_ONCE,
        progress: OnProgress | None = None,
    ) -> PushReport:
        """Safe to repeat. A bad frame is named in the report's `errors`, and the rest are kept."""
        total = len(frames) if isinstance(frames, Sized) else None
        pending = map(pending_of, frames)
        return self._pusher().push(pending, total=total, workers=workers, progress=progress)

    def push_detections(
        self, detector: str, by_frame: Mapping[str, Sequence[Detection]]
    ) -> PushReport:
        """Boxes for frames that exist, by name. Stored boxes never change."""
        pusher = self._pusher()
        frames = ({"name": n, "detections": {detector: found}} for n, found in by_frame.items())
        pusher.send("detections", map(encode, frames))
        return pusher.report

    def push_folder(
        self,
        folder: PathLike,
        *,
        prefix: str = "",
        scenes: bool = False,
        rate: float | None = None,
        detections: Mapping[str, PathLike] | None = None,
        labels: bool = True,
        sweeps: bool = True,
        workers: int = UPLOADS_AT_ONCE,
        progress: OnProgress | None = None,
    ) -> PushReport:
        """What `fuselabel push` does. `detections` gives each detector's result file or folder."""
        from fuselabel.client.folders import LocalFolder

        for source in (detections or {}).values():
            if not Path(source).exists():
                raise InputError(f"There is no {source}.")
        local = LocalFolder(Path(folder), prefix, scenes, rate, sweeps)
        if local.kind != self.kind:
            raise InputError(
                f"{folder} holds {local.kind} data, and {self.name} takes {self.kind}."
            )
        report = self._pusher().push(local, total=len(local), workers=workers, progress=progress)
        report.notes += local.lidar.notes if local.lidar else ()
        sources: dict[str | None, PathLike] = {None: folder} if labels and local.has_labels else {}
        # The frame that has a failed file's name may show another picture.
        if self._pusher().has_any(error.name for error in report.errors):
            report.notes.append("A prefix keeps these files apart from the frames of their names")
            if detections or sources:
                report.notes.append("No boxes were imported, as they could land on those frames")
            return report
        for detector, source in (*sources.items(), *(detections or {}).items()):
            try:
                found = self.import_files(source, detector=detector, prefix=prefix, photos=False)
            except InputError as error:
                report.errors.append(Problem(str(source), str(error)))
            else:
                report.imports[detector or "labels"] = found
                report.errors += [*found.errors, *found.unmatched]
                report.notes += found.notes
        return report

    def import_files(
        self,
        source: PathLike,
        *,
        detector: str | None = None,
        format: str | None = None,
        dry_run: bool = False,
        within: str | None = None,
        prefix: str = "",
        photos: bool = True,
        scenes: bool = False,
        overwrite: bool = False,
        teach: bool = True,
        progress: OnProgress | None = None,
    ) -> ImportReport:
        """A label file, a folder or an archive: as labels, or as this `detector`'s results."""
        from fuselabel.client.label_files import LabelFiles

        files = LabelFiles(
            Path(source), self._pusher(), kind=self.kind, photos=photos, prefix=prefix
        )
        query = {
            **{"name": files.name, "detector": detector, "format": format, "dry_run": dry_run},
            **{"within": within, "prefix": prefix or None, "photos": photos, "scenes": scenes},
            **{"overwrite": overwrite, "teach": teach},
        }
        path, body = f"{self._path}/import", partial(files.chunks, progress)
        return self._connection.call(
            "POST", path, ImportReport, query=query, body=body, timeout=PATIENT
        )

    def export(
        self,
        out: PathLike | None = None,
        *,
        format: str | None = None,
        media: bool = False,
        provenance: bool = False,
        approved: bool = False,
        scenes: Sequence[str] = (),
        names: Sequence[str] = (),
        classes: Sequence[str] = (),
        since: datetime | None = None,
        rounds: Sequence[int] = (),
        annotators: Sequence[str] = (),
        val: float = 0,
        test: float = 0,
        subset: Literal["train", "val", "test"] | None = None,
        replace: bool = False,
        progress: OnProgress | None = None,
    ) -> ExportReport:
        """Save the submitted frames to a file, or into a folder. It appears only once whole."""
        query = {
            **{"format": format, "media": media, "provenance": provenance, "approved": approved},
            **{"scenes": scenes, "names": names, "classes": classes, "rounds": rounds},
            **{"since": since and since.astimezone().isoformat(), "annotators": annotators},
            **{"val": val, "test": test, "subset": subset},
        }
        path, route = None if out is None else Path(out), f"{self._path}/export"
        return download(
            self._connection, route, query, out=path, replace=replace, progress=progress
        )

    def _pusher(self) -> Pusher:
        return Pusher(self._connection, self.id)


def _pages(
    connection: Connection, path: str, shape: type[_Page[Item]], query: Mapping[str, Any]
) -> Iterator[Item]:
    cursor: str | None = ""
    while cursor is not None:
        asked = {**query, "limit": PAGE_SIZE, "cursor": cursor}
        page = connection.call("GET", path, shape, query=asked)
        yield from page.items
        cursor = page.next_cursor
