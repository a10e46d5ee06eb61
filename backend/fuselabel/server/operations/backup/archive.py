"""A backup is a plain tar file, written and read front to back.

backup.json                  the schema's revision, and each table's last id
tables/NAME/N.msgpack.gz     some rows, and the names of their columns
media/ID                     a file as it was uploaded
end.json                     how many of each there are: without it, the file was cut short
"""

import gzip
import io
import tarfile
import time
from collections.abc import Iterator
from typing import Any, BinaryIO

import msgspec

FORMAT = 1
FIRST, LAST = "backup.json", "end.json"


class Header(msgspec.Struct):
    format: int
    release: str
    revision: str
    last_ids: dict[str, int]


class Rows(msgspec.Struct):
    columns: list[str]
    values: list[tuple[Any, ...]]

    def pack(self) -> bytes:
        # Most of the bytes are packed already; gzip is there for its checksum too.
        return gzip.compress(msgspec.msgpack.encode(self), compresslevel=1)

    @staticmethod
    def unpack(content: bytes) -> "Rows":
        return msgspec.msgpack.decode(gzip.decompress(content), type=Rows)


class Totals(msgspec.Struct):
    rows: dict[str, int] = {}
    files: int = 0
    file_bytes: int = 0

    def add_rows(self, table: str, rows: Rows) -> None:
        self.rows[table] = self.rows.get(table, 0) + len(rows.values)

    def add_file(self, content: bytes) -> None:
        self.files += 1
        self.file_bytes += len(content)


def add_member(archive: tarfile.TarFile, name: str, content: bytes) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mtime, member.mode = len(content), int(time.time()), 0o600
    archive.addfile(member, io.BytesIO(content))
    _forget_members(archive)


def read_members(file: BinaryIO) -> Iterator[tuple[str, bytes]]:
    """Nothing is unpacked by name, so no name can lead anywhere."""
    with tarfile.open(fileobj=file, mode="r|*", bufsize=2**16) as archive:
        while member := archive.next():
            if member.isfile() and (content := archive.extractfile(member)):
                yield member.name, content.read()
            _forget_members(archive)


def _forget_members(archive: tarfile.TarFile) -> None:
    """tarfile remembers every member, which would be a kilobyte for each photo."""
    archive.members.clear()  # type: ignore[attr-defined]
