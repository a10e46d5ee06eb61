import io

import numpy as np
import pytest
from PIL import Image

from fuselabel.errors import InputError
from fuselabel.formats.images import find_images, open_image, render
from tests.support.api import image_bytes


def sixteen_bit(value, file_format):
    buffer = io.BytesIO()
    Image.fromarray(np.full((6, 8), value, np.uint16)).save(buffer, file_format)
    return buffer.getvalue()


def small(color, file_format, mode="RGB", **options):
    return image_bytes((8, 6), color, file_format, mode, **options)


KINDS = {
    "16-bit grey": (sixteen_bit(49_152, "PNG"), (191, 191, 191)),
    "12 bits in 16": (sixteen_bit(3_072, "TIFF"), (191, 191, 191)),
    "grey": (small(90, "JPEG", "L"), (90, 90, 90)),
    "one bit": (small(1, "PNG", "1"), (255, 255, 255)),
    "CMYK": (small((0, 255, 255, 0), "JPEG", "CMYK"), (255, 0, 0)),
    "palette": (small((0, 0, 255), "PNG", "P"), (0, 0, 255)),
    "half clear": (small((0, 0, 0, 128), "PNG", "RGBA"), (127, 127, 127)),
    "colour key": (small((0, 0, 0), "PNG", transparency=(0, 0, 0)), (255, 255, 255)),
    "BMP": (small("red", "BMP"), (255, 0, 0)),
    "GIF": (small("red", "GIF"), (255, 0, 0)),
    "WebP": (small("red", "WEBP", lossless=True), (255, 0, 0)),
}


@pytest.mark.parametrize(("content", "color"), KINDS.values(), ids=KINDS)
def test_people_and_detectors_see_the_same_colours(content, color):
    renditions = render(content)
    for_people = Image.open(io.BytesIO(renditions.display or content)).convert("RGB")
    for image in (open_image(content), for_people, Image.open(io.BytesIO(renditions.thumbnail))):
        assert (image.mode, image.size) == ("RGB", (8, 6))
        assert image.getpixel((4, 3)) == pytest.approx(color, abs=3)


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_orientation_is_applied_exactly_once(file_format):
    exif = Image.Exif()
    exif[0x0112] = 6
    content = small("red", file_format, exif=exif)
    renditions = render(content)
    assert open_image(content).size == (renditions.width, renditions.height) == (6, 8)


def test_a_folder_is_listed_in_natural_order_without_hidden_files(tmp_path):
    wanted = ["a/2.JPG", "a/10.jpg", "b/é.png", "phone.heic"]
    for name in [*wanted, "a/._2.JPG", ".thumbnails/1.jpg", "notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [path.relative_to(tmp_path).as_posix() for path in find_images(tmp_path)] == wanted
    with pytest.raises(InputError, match="is not a folder"):
        find_images(tmp_path / "absent")
