import io
import struct

import numpy as np
import pytest
from PIL import Image, ImageOps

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


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_agrees_with_pillow(orientation):
    exif, buffer = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    Image.fromarray(np.arange(36, dtype=np.uint8).reshape(3, 4, 3)).save(buffer, "PNG", exif=exif)
    assert (
        open_image(buffer.getvalue()).tobytes()
        == ImageOps.exif_transpose(Image.open(buffer)).tobytes()
    )


@pytest.mark.filterwarnings("ignore:Corrupt EXIF", "ignore:Truncated File")
def test_faulty_tags_do_not_cost_a_sound_photo():
    sideways = struct.pack("<HHIHH", 0x0112, 3, 1, 6, 0)
    resolution_as_text = struct.pack("<HHI4s", 0x011A, 2, 3, b"72")
    mistyped = (
        b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + sideways + resolution_as_text + bytes(4)
    )
    for exif, size in ((mistyped, (6, 8)), (mistyped[:11], (8, 6)), (b"Exif\0\0garbled!", (8, 6))):
        content = small("red", "JPEG", exif=exif)
        renditions = render(content)
        assert open_image(content).size == (renditions.width, renditions.height) == size


def test_a_tiff_stack_is_refused_but_a_preview_page_is_not():
    def pages(size):
        return small("red", "TIFF", save_all=True, append_images=[Image.new("RGB", size)])

    assert render(pages((4, 3))).width == 8
    with pytest.raises(InputError, match="several pages"):
        render(pages((8, 6)))


def test_linked_folders_are_followed_once(tmp_path):
    photos, other = tmp_path / "photos", tmp_path / "other"
    for folder in (photos, other):
        folder.mkdir()
        (folder / "1.jpg").touch()
    (photos / "linked").symlink_to(other)
    (other / "back").symlink_to(photos)
    assert find_images(photos) == [photos / "1.jpg", photos / "linked" / "1.jpg"]


def test_a_folder_is_listed_in_natural_order_without_hidden_files(tmp_path):
    wanted = ["a/2.JPG", "a/10.jpg", "b/é.png", "phone.heic"]
    for name in [*wanted, "a/._2.JPG", ".thumbnails/1.jpg", "@eaDir/1.jpg", "notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [path.relative_to(tmp_path).as_posix() for path in find_images(tmp_path)] == wanted
    with pytest.raises(InputError, match="is not a folder"):
        find_images(tmp_path / "absent")
