"""Photos as people have them, turned into what editor and detectors both see: upright RGB."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from fuselabel.errors import InputError, TooLargeError
from fuselabel.formats.folders import find_files

MAX_PIXELS = 200_000_000
THUMBNAIL_SIZE = (400, 400)
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "PPM")
# HEIC cannot be read, but is listed so that its owner is told instead of finding photos missing.
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".avif"}
    | {".ppm", ".pgm", ".heic", ".heif"}
)
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
BROWSER_FORMATS = {"JPEG": "image/jpeg", "PNG": "image/png", "WEBP": "image/webp"}
ENDINGS = {"JPEG": b"\xff\xd9", "MPO": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}
PNG_TAG_MARKS = (b"eXIf", b"exif", b"XML:com.adobe.xmp")

# Pillow's own guard only warns at first, and its message does not give our limit.
Image.MAX_IMAGE_PIXELS = None


@dataclass(frozen=True)
class Outline:
    """What the header says of the upright picture."""

    width: int
    height: int
    display_type: str
    needs_display_copy: bool


@dataclass(frozen=True)
class Renditions:
    """`display` is None where a browser shows the original exactly as detectors see it."""

    width: int
    height: int
    display: bytes | None
    display_type: str
    thumbnail: bytes


def find_images(folder: Path) -> list[Path]:
    return find_files(folder, SUFFIXES)


def open_image(content: bytes, *, at_least: int | None = None) -> Image.Image:
    """`at_least` lets a JPEG be decoded smaller, and so faster, down to this many pixels a side."""
    with _opened(content) as image:
        if at_least:
            image.draft("RGB", (at_least, at_least))
        return _upright_rgb(image)


def outline(content: bytes) -> Outline:
    """What `render` would find. Only a file that does not end as its format does is decoded."""
    with _opened(content) as image:
        found = _outline(image, content)
        if not content.endswith(ENDINGS.get(image.format or "", b"")):
            _decode_small(image)
        return found


def check_plain(content: bytes) -> Outline | None:
    """Decode a photo that browsers show as it is, so that damage shows now. None for any other."""
    with _opened(content) as image:
        found = _outline(image, content)
        if found.needs_display_copy:
            return None
        _decode_small(image)
        return found


def _decode_small(image: Image.Image) -> None:
    image.draft("RGB", (1, 1))
    image.load()


def render(content: bytes) -> Renditions:
    """Decode the whole file, so that damage shows now, and make what the pages need."""
    with _opened(content) as image:
        found = _outline(image, content)
        if not found.needs_display_copy:
            image.draft("RGB", THUMBNAIL_SIZE)
            thumbnail = _thumbnail(image.convert("RGB"))
            return Renditions(found.width, found.height, None, found.display_type, thumbnail)
        upright = _upright_rgb(image)
        display_format = found.display_type.removeprefix("image/")
        display = _encoded(upright, display_format, quality=95, compress_level=1)
        return Renditions(*upright.size, display, found.display_type, _thumbnail(upright))


def _outline(image: Image.Image, content: bytes) -> Outline:
    _refuse_stack(image)
    # A PNG's tags may follow its pixels, so Pillow would decode every one to look for them.
    untagged = image.format == "PNG" and not any(mark in content for mark in PNG_TAG_MARKS)
    orientation = 1 if untagged else _orientation(image)
    original_type = BROWSER_FORMATS.get(image.format or "")
    plain = image.mode in ("RGB", "L") and not image.has_transparency_data
    if original_type and plain and orientation == 1 and not getattr(image, "is_animated", False):
        return Outline(*image.size, original_type, needs_display_copy=False)
    # Pillow gives a TIFF's size as it will be once turned.
    on_its_side = orientation in (5, 6, 7, 8) and image.format != "TIFF"
    width, height = image.size[::-1] if on_its_side else image.size
    display_type = BROWSER_FORMATS["JPEG" if image.format in ("JPEG", "MPO") else "PNG"]
    return Outline(width, height, display_type, needs_display_copy=True)


@contextmanager
def _opened(content: bytes) -> Iterator[Image.Image]:
    if not content:
        raise InputError("the file is empty")
    try:
        image = Image.open(io.BytesIO(content), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise TooLargeError(
                f"the image is {image.width} × {image.height} pixels; "
                f"the limit is {MAX_PIXELS // 1_000_000} megapixels"
            )
        yield image
    except UnidentifiedImageError:
        raise InputError(f"not an image in a supported format ({', '.join(FORMATS)})") from None
    except InputError:
        raise
    except Exception as error:
        # Decoders raise errors of every kind on damaged data.
        raise InputError(f"the image is damaged: {error}") from error


def _orientation(image: Image.Image) -> int | None:
    """None if the tags are damaged, which leaves the pixels as good as ever."""
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except (struct.error, SyntaxError, TypeError, ValueError, OSError):
        return None


def _refuse_stack(image: Image.Image) -> None:
    """Smaller pages are previews of the first; pages of its size would be lost in silence."""
    if image.format == "TIFF" and getattr(image, "is_animated", False):
        size = image.size
        image.seek(1)
        if image.size == size:
            raise InputError("this TIFF holds several pages; save each as a file of its own")
        image.seek(0)


def _upright_rgb(image: Image.Image) -> Image.Image:
    # Pillow turns a TIFF as it loads it, and drops the tag. Its exif_transpose is avoided because
    # it writes the tags out again, which fails on the mistyped ones that cameras leave.
    image.load()
    if (turn := TURNS.get(_orientation(image) or 1)) is not None:
        image = image.transpose(turn)
    if image.mode == "F" or image.mode.startswith("I"):
        image = _eight_bit(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale by the bits in use: sensors put 10 to 14 bits in 16, which would look black."""
    values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0)
    values -= min(values.min(), 0)
    highest = float(values.max())
    white = (highest or 1) if image.mode == "F" else 2 ** max(int(highest).bit_length(), 8) - 1
    return Image.fromarray((values * (255 / white)).round().astype(np.uint8))


def _thumbnail(image: Image.Image) -> bytes:
    image.thumbnail(THUMBNAIL_SIZE)
    return _encoded(image, "JPEG", quality=80)


def _encoded(image: Image.Image, file_format: str, **options: int) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, file_format, icc_profile=None, exif=b"", **options)
    return buffer.getvalue()
