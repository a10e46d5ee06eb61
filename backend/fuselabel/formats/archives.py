"""Archives: streaming a zip file out, and unpacking the label files of one that came in."""

import errno
import gzip
import io
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from fuselabel.errors import InputError, TooLargeError
from fuselabel.formats import images
from fuselabel.formats.files import parts_of
from fuselabel.formats.folders import HIDDEN
from fuselabel.formats.writing import CHUNK_BYTES, File

TEXT_SUFFIXES = (".txt", ".json", ".csv", ".xml", ".yaml", ".yml", ".names", ".data", ".ini")
LABEL_SUFFIXES = (*TEXT_SUFFIXES, ".csv.gz")
MAX_UNPACKED_BYTES = 2**30
MAX_PHOTO_BYTES = 2**34
# Photos hardly shrink, so a small archive cannot honestly hold many gigabytes of them.
PHOTO_BYTES_PER_PACKED_BYTE = 20
MAX_ENTRIES = 500_000
MAX_DEPTH = 32
DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError)


def stream_zip(files: Iterable[File]) -> Iterator[bytes]:
    sink = _Sink()
    with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, content in files:
            if isinstance(content, bytes):
                # Photos and scans hardly shrink.
                archive.writestr(path, content, compresslevel=int(path.endswith(TEXT_SUFFIXES)))
            else:
                with archive.open(path, "w", force_zip64=True) as entry:
                    for chunk in content:
                        entry.write(chunk)
                        yield from sink.drain(CHUNK_BYTES)
            yield from sink.drain(CHUNK_BYTES)
    yield from sink.drain(0)


class _Sink(io.RawIOBase):
    def __init__(self) -> None:
        self._held = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, content: bytes) -> int:  # type: ignore[override]
        self._held += content
        return len(content)

    def drain(self, at_least: int) -> Iterator[bytes]:
        if len(self._held) >= at_least:
            yield bytes(self._held)
            self._held.clear()


def unpack(source: Path, folder: Path, *, with_photos: bool = False) -> bool:
    """Unpack the label files of a zip, tar or gzip file. False if `source` is none of those."""
    with source.open("rb") as file:
        opening = file.read(512)
    room = MAX_UNPACKED_BYTES + PHOTO_BYTES_PER_PACKED_BYTE * source.stat().st_size
    unpacker = _Unpacker(folder, min(room, MAX_PHOTO_BYTES) if with_photos else None)
    name = source.name
    try:
        if opening.startswith((b"PK\3\4", b"PK\5\6")):
            unpacker.zip(source)
        elif opening.startswith(b"\x1f\x8b"):
            with gzip.open(source) as content:
                unpacker.tar_or_single(content, name.removesuffix(".gz"))
        elif _is_tar(opening):
            with source.open("rb") as plain:
                unpacker.tar_or_single(plain, name)
        else:
            return False
    except (*DAMAGE, RuntimeError) as error:
        # zipfile raises RuntimeError for a password, and for a method that it lacks.
        raise InputError(f"{name} cannot be unpacked: {error}") from None
    except OSError as error:
        # A damaged directory makes zipfile seek to before the file's start.
        if error.errno != errno.EINVAL:
            raise
        raise InputError(f"{name} cannot be unpacked: it is damaged") from None
    return True


def _is_tar(opening: bytes) -> bool:
    return opening[257:262] == b"ustar"


class _Unpacker:
    """Writes only plain files, and only below its folder."""

    def __init__(self, folder: Path, room_with_photos: int | None) -> None:
        self.folder, self.entries, self.byte_count, self.label_bytes = folder, 0, 0, 0
        self.suffixes = (*LABEL_SUFFIXES, *(images.SUFFIXES if room_with_photos else ()))
        self.room = room_with_photos or MAX_UNPACKED_BYTES

    def zip(self, source: Path) -> None:
        with zipfile.ZipFile(source) as archive:
            wanted = [entry for entry in archive.infolist() if self._wants(entry.filename)]
            labels = (entry for entry in wanted if not _is_photo(entry.filename))
            _check_size(sum(entry.file_size for entry in labels), MAX_UNPACKED_BYTES)
            _check_size(sum(entry.file_size for entry in wanted), self.room)
            for entry in wanted:
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    # zipfile cannot bound how much one block of the other methods unpacks to.
                    raise InputError(f"{entry.filename}: only zip's usual method, deflate, is read")
                with archive.open(entry) as content:
                    self._write(entry.filename, content)

    def tar_or_single(self, stream: IO[bytes] | gzip.GzipFile, name: str) -> None:
        is_tar = _is_tar(stream.read(512))
        stream.seek(0)
        if not is_tar:
            self._write(name, stream)
            return
        with tarfile.open(fileobj=_Metered(stream, self.room), mode="r|") as archive:
            for entry in archive:
                wanted = self._wants(entry.name) and entry.isfile()
                if wanted and (content := archive.extractfile(entry)):
                    self._write(entry.name, content)

    def _wants(self, name: str) -> bool:
        self.entries += 1
        if self.entries > MAX_ENTRIES:
            raise TooLargeError(f"The archive has more than the limit of {MAX_ENTRIES:,} entries.")
        hidden = any(part.startswith((*HIDDEN, "__MACOSX")) for part in parts_of(name))
        return name.lower().endswith(self.suffixes) and (".." in parts_of(name) or not hidden)

    def _write(self, name: str, content: IO[bytes] | gzip.GzipFile) -> None:
        parts = [part.replace(":", "_") for part in parts_of(name)]
        if ".." in parts or not 0 < len(parts) <= MAX_DEPTH:
            raise InputError(f"The archive's entry {name} leads outside it, or is nested too deep.")
        path = self.folder.joinpath(*parts)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            file = path.open("xb")
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise InputError(f"The archive's entry {name} is refused: {error.strerror}") from None
        with file:
            while chunk := content.read(CHUNK_BYTES):
                self.byte_count += file.write(chunk)
                self.label_bytes += 0 if _is_photo(name) else len(chunk)
                _check_size(self.label_bytes, MAX_UNPACKED_BYTES)
                _check_size(self.byte_count, self.room)


def _is_photo(name: str) -> bool:
    return Path(name).suffix.lower() in images.SUFFIXES


def _check_size(byte_count: int, limit: int) -> None:
    if byte_count > limit:
        raise TooLargeError(
            f"The archive unpacks to more than the limit of {limit // 2**30} GiB. "
            "Leave out its scans and photos, or give `fuselabel import` the unpacked folder."
        )


class _Metered(io.RawIOBase):
    """A tar file has no index, so its headers and the entries passed over are unpacked too."""

    def __init__(self, stream: IO[bytes] | gzip.GzipFile, limit: int) -> None:
        self._stream, self._limit = stream, limit

    def read(self, size: int = -1) -> bytes:
        chunk = self._stream.read(size)
        _check_size(self._stream.tell(), self._limit)
        return chunk
