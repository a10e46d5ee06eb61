"""Photos as people have them, turned into what editor and detectors both see: upright RGB."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from natsort import natsorted
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from fuselabel.errors import InputError, TooLargeError

MAX_PIXELS = 200_000_000
THUMBNAIL_SIZE = (400, 400)
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "PPM")
# HEIC cannot be read, but is listed so that its owner is told instead of finding photos missing.
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".avif"}
    | {".ppm", ".pgm", ".heic", ".heif"}
)
BROWSER_FORMATS = {"JPEG": "image/jpeg", "PNG": "image/png", "WEBP": "image/webp"}

# Pillow's own guard only warns at first, and its message does not give our limit.
Image.MAX_IMAGE_PIXELS = None


@dataclass(frozen=True)
class Renditions:
    """`display` is None where a browser shows the original exactly as detectors see it."""

    width: int
    height: int
    display: bytes | None
    display_type: str
    thumbnail: bytes


def find_images(folder: Path) -> list[Path]:
    """List the photos below a folder in natural order, without hidden files and folders."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    return natsorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.is_dir()
    )


def open_image(content: bytes) -> Image.Image:
    with _opened(content) as image:
        return _upright_rgb(image)


def render(content: bytes) -> Renditions:
    """Decode the whole file, so that damage shows now, and make what the pages need."""
    with _opened(content) as image:
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        original_type = BROWSER_FORMATS.get(image.format or "")
        plain = image.mode in ("RGB", "L") and not image.has_transparency_data
        still = not getattr(image, "is_animated", False)
        if original_type and plain and still and orientation == 1:
            width, height = image.size
            image.draft("RGB", THUMBNAIL_SIZE)
            return Renditions(width, height, None, original_type, _thumbnail(image.convert("RGB")))
        display_format = "JPEG" if image.format in ("JPEG", "MPO") else "PNG"
        upright = _upright_rgb(image)
        display = _encoded(upright, display_format, quality=95, compress_level=1)
        display_type = BROWSER_FORMATS[display_format]
        return Renditions(*upright.size, display, display_type, _thumbnail(upright))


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
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(f"the image is damaged: {error}") from error


def _upright_rgb(image: Image.Image) -> Image.Image:
    ImageOps.exif_transpose(image, in_place=True)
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
