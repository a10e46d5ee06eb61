"""XML: reading it a piece at a time with no entities or DTD, and escaping text for it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from fuselabel.errors import InputError
from fuselabel.formats.files import opening_of

MAX_DEPTH = 32
MAX_ELEMENTS_PER_PIECE = 1_000_000
BYTES_PER_READ = 2**20
# The parser scans an unfinished tag anew after every read.
MAX_TAG_BYTES = 2**24
# No attribute in a file can have this name.
LINE = " line"
DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'
ROOT = re.compile(rb"<([A-Za-z_][\w.-]*)")
# XML forbids blank lines before it. Moved behind it, they still count in line numbers.
LATE_DECLARATION = re.compile(rb"\A(\xef\xbb\xbf|)(\s++)(<\?xml[^>]*>)")
SPECIAL = re.compile('[&<>"\0-\x1f\ufffe\uffff]')
ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"} | {
    c: f"&#{ord(c)};" for c in "\t\n\r"
}


def root_of(path: Path) -> bytes:
    """The name of an XML file's outermost element; nothing for any other file."""
    opening = opening_of(path, ".xml").replace(b"\0", b"")
    # Splitting takes linear time where a pattern for comments would not.
    first, *commented = opening.split(b"<!--")
    found = ROOT.search(first + b"".join(part.partition(b"-->")[2] for part in commented))
    return found[1] if found else b""


def read_elements(path: Path, depth: int) -> Iterator[Element]:
    """The whole elements at this depth, where the root's is 0. None is held afterwards."""
    pieces = _Pieces(depth)
    try:
        with path.open("rb") as file:
            while chunk := file.read(BYTES_PER_READ):
                is_first = file.tell() == len(chunk)
                pieces.parser.feed(LATE_DECLARATION.sub(rb"\1\3\2", chunk) if is_first else chunk)
                if file.tell() - pieces.expat.CurrentByteIndex > MAX_TAG_BYTES:
                    raise InputError(f"a tag is longer than the limit of {MAX_TAG_BYTES:,} bytes")
                yield from pieces.take()
            pieces.expat.Parse(b"", True)
    except OSError as error:
        raise InputError(error.strerror or str(error)) from None
    except DefusedXmlException:
        line = pieces.expat.CurrentLineNumber
        raise InputError(f"line {line}: XML with a DOCTYPE or entities is not read") from None
    except (ParseError, pieces.error, ValueError, LookupError) as error:
        raise InputError(f"not valid XML: {error}") from None
    yield from pieces.take()


class _Pieces:
    """Takes over the building from defusedxml's parser, for line numbers, limits and speed."""

    def __init__(self, depth: int) -> None:
        self.wanted, self.depth, self.count = depth, 0, 0
        self.builder = TreeBuilder()
        self.whole: list[Element] = []
        self.parser = DefusedXMLParser(target=self.builder, forbid_dtd=True)
        self.expat, self.error = self.parser.parser, self.parser._error  # type: ignore[attr-defined]
        self.expat.ordered_attributes = False
        self.expat.StartElementHandler, self.expat.EndElementHandler = self.start, self.end
        self.expat.CommentHandler = self.expat.ProcessingInstructionHandler = None
        self.expat.DefaultHandlerExpand = None

    def start(self, tag: str, attributes: dict[str, Any]) -> None:
        if self.depth == self.wanted:
            self.builder, self.count = TreeBuilder(), 0
            self.expat.CharacterDataHandler = self.builder.data
        self.depth += 1
        self.count += 1
        attributes[LINE] = line = self.expat.CurrentLineNumber
        if self.depth > MAX_DEPTH or self.count > MAX_ELEMENTS_PER_PIECE:
            raise InputError(
                f"line {line}: an element is past the limit of {MAX_DEPTH} levels or of "
                f"{MAX_ELEMENTS_PER_PIECE:,} elements inside it"
            )
        self.builder.start(tag, attributes)

    def end(self, tag: str) -> None:
        self.depth -= 1
        if self.depth >= self.wanted:
            element = self.builder.end(tag)
            if self.depth == self.wanted:
                self.whole.append(element)

    def take(self) -> list[Element]:
        whole, self.whole = self.whole, []
        return whole


def line_of(element: Element) -> int:
    return int(element.attrib[LINE])


def text_in(element: Element, child: str) -> str:
    return (element.findtext(child) or "").strip()


def number(element: Element, name: str, text: str | None) -> float:
    try:
        return float(text or "")
    except ValueError:
        cause = f"is {text.strip()[:40]!r}, not a number such as 12.5" if text else "is missing"
        raise InputError(f"line {line_of(element)}: {name} {cause}") from None


def escaped(text: str) -> str:
    """XML cannot hold control characters at all."""
    return SPECIAL.sub(lambda found: ESCAPES.get(found[0], "\ufffd"), text)
