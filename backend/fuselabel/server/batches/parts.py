"""A multipart body, written to disk as it arrives: Starlette's forms keep small files in memory."""

from dataclasses import dataclass
from pathlib import Path
from typing import IO

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from fuselabel.errors import InputError, TooLargeError
from fuselabel.server.fields import MAX_FRAMES_PER_PUSH

MAX_PARTS = 2 * MAX_FRAMES_PER_PUSH


@dataclass(frozen=True, slots=True)
class Part:
    field: str
    file_name: str
    path: Path


class PartWriter:
    def __init__(self, content_type: str | None, folder: Path) -> None:
        kind, options = parse_options_header(content_type)
        if kind != b"multipart/form-data" or not options.get(b"boundary"):
            raise InputError(
                "Send the files as multipart/form-data, as `curl -F media=@FILE` does."
            )
        self._folder, self._parts, self._ended = folder, list[Part](), False
        self._file: IO[bytes] | None = None
        self._header, self._value, self._disposition = bytearray(), bytearray(), b""
        try:
            self._parser = MultipartParser(
                options[b"boundary"],
                {
                    "on_header_field": lambda data, a, b: self._header.extend(data[a:b]),
                    "on_header_value": lambda data, a, b: self._value.extend(data[a:b]),
                    "on_header_end": self._end_header,
                    "on_headers_finished": self._begin_part,
                    "on_part_data": self._add,
                    "on_part_end": self.close,
                    "on_end": self._end,
                },
            )
        except FormParserError as error:
            raise InputError(f"The multipart body cannot be read: {error}") from None

    def write(self, chunk: bytes) -> None:
        try:
            self._parser.write(chunk)
        except FormParserError as error:
            raise InputError(f"The multipart body cannot be read: {error}") from None

    def parts(self) -> list[Part]:
        if not self._ended:
            raise InputError("The multipart body is cut short, so nothing was added.")
        return self._parts

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _end_header(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._disposition = bytes(self._value)
        self._header.clear()
        self._value.clear()

    def _begin_part(self) -> None:
        if len(self._parts) == MAX_PARTS:
            raise TooLargeError(f"The request has more than the limit of {MAX_PARTS:,} parts.")
        _, options = parse_options_header(self._disposition)
        # curl and browsers write a quotation mark so.
        field, file_name = (
            options.get(key, b"").decode(errors="backslashreplace").replace("%22", '"')
            for key in (b"name", b"filename")
        )
        self._parts.append(part := Part(field, file_name, self._folder / str(len(self._parts))))
        self._file, self._disposition = part.path.open("wb"), b""

    def _add(self, data: bytes, start: int, end: int) -> None:
        assert self._file
        self._file.write(data[start:end])

    def _end(self) -> None:
        self._ended = True
