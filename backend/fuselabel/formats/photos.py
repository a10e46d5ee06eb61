"""The photos that come with label files: their names, their sizes, and upright copies."""

import io
import re
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from PIL import ExifTags, Image

from fuselabel.errors import InputError
from fuselabel.formats.files import name_below
from fuselabel.formats.images import FORMATS, TURNS, open_image
from fuselabel.formats.names import folders_of, split_named

HOME = re.compile(r"(?:^|/)(?:images|jpegimages|media|obj_\w+_data)/", re.IGNORECASE)
SIDEWAYS = (5, 6, 7, 8)


def photo_names(folder: Path, photos: Sequence[Path]) -> dict[str, Path]:
    """Without the folders that a format adds, such as images/train/, if all names then differ."""
    paths = [name_below(folder, photo) for photo in photos]
    pieces = [HOME.split(path, maxsplit=1) for path in paths]
    # What comes before images/ may be a drive's name, which tells its photos from the others'.
    tops = {folders_of(f"{piece[0]}/").own for piece in pieces if len(piece) > 1}
    inner = [piece[-1] for piece in pieces] if len(tops) < 2 else paths
    for names in ([_without_split(name) for name in inner], inner):
        if len(set(names)) == len(names):
            return dict(zip(names, photos, strict=True))
    return dict(zip(paths, photos, strict=True))


def _without_split(name: str) -> str:
    first, _, rest = name.partition("/")
    return rest if rest and (first == "default" or split_named(first)) else name


def photo_size(path: Path) -> tuple[int, int]:
    """Width and height after EXIF rotation, from the header alone."""
    try:
        (width, height), orientation = _header(path)
    except Exception:
        # Decoders raise errors of every kind on damaged data.
        raise InputError(f"the photo {path.name} is damaged, or in no supported format") from None
    return (height, width) if orientation in SIDEWAYS else (width, height)


def upright(content: bytes) -> bytes:
    """Training code often ignores EXIF, so an exported photo must not depend on it."""
    try:
        if _header(io.BytesIO(content))[1] not in TURNS:
            return content
    except (OSError, ValueError):
        return content
    turned, is_jpeg = io.BytesIO(), content.startswith(b"\xff\xd8")
    open_image(content).save(turned, "JPEG" if is_jpeg else "PNG", quality=95, exif=b"")
    return turned.getvalue()


def _header(file: Path | IO[bytes]) -> tuple[tuple[int, int], object]:
    with Image.open(file, formats=FORMATS) as image:
        # Pillow turns a TIFF's size itself, and would decode a whole PNG to look for tags.
        if image.format == "TIFF" or (image.format == "PNG" and "exif" not in image.info):
            return image.size, 1
        try:
            return image.size, image.getexif().get(ExifTags.Base.Orientation, 1)
        except (struct.error, SyntaxError, TypeError, ValueError, OSError):
            return image.size, 1
