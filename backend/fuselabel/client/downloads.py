"""Saving an export. One that is cut short never passes for a whole one."""

import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import httpx
import msgspec

from fuselabel.client.connection import PATIENT, Connection, ServerError, given
from fuselabel.client.types import ExportReport, OnProgress
from fuselabel.errors import InputError

LONGEST_REPORT = 2**20


def download(
    connection: Connection,
    route: str,
    query: Mapping[str, Any],
    *,
    out: Path | None,
    replace: bool,
    progress: OnProgress | None,
) -> ExportReport:
    def once() -> ExportReport:
        asked = {**given(query), "report": True}
        with connection.http.stream("GET", route, params=asked, timeout=PATIENT) as response:
            connection.check(response)
            name = unquote(response.headers.get("content-disposition", "").rpartition("''")[2])
            path = export_path(out, name, replace=replace)
            with whole_file(path) as file:
                for chunk in response.iter_bytes():
                    file.write(chunk)
                    if progress:
                        progress(file.tell(), None)
                report = _cut_off_report(file)
        report.path = str(path)
        return report

    return connection.patiently(once)


def export_path(out: Path | None, file_name: str, *, replace: bool) -> Path:
    name = Path(file_name.replace("/", "_").replace("\\", "_").lstrip(".")[-100:] or "export")
    path = out / name if out and out.is_dir() else out or name
    if path.suffix.lower() != name.suffix:
        raise InputError(
            f"This export is a {name.suffix} file, so {path} must end in that, or be a folder."
        )
    if path.exists() and not replace:
        raise InputError(f"{path} exists. Choose another name, or replace it with --force.")
    return path


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)


def _cut_off_report(file: IO[bytes]) -> ExportReport:
    """A proxy can make a broken download look ended; only a whole one ends in the report."""
    start = file.seek(max(file.tell() - LONGEST_REPORT, 0))
    rest, _, line = file.read().rpartition(b"\n")
    try:
        if line.startswith(b'{"detail":'):
            raise ServerError(f"The export stopped: {msgspec.json.decode(line)['detail']}")
        report = msgspec.json.decode(line, type=ExportReport)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise httpx.ReadError("the export broke off") from None
    file.truncate(start + len(rest))
    return report
