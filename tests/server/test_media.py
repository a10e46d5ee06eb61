import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from tests.support.api import image_bytes


def shown(api, media, version="image"):
    response = api.http.get(f"/api/media/{media}/{version}")
    image = Image.open(io.BytesIO(response.content))
    assert response.headers["content-type"] == image.get_format_mimetype()
    return image


def png_claiming(width, height):
    content = bytearray(image_bytes((1, 1), file_format="PNG"))
    content[16:24] = struct.pack(">II", width, height)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return bytes(content)


def test_the_same_bytes_get_the_same_id_whatever_their_name(api):
    content = image_bytes(file_format="PNG")
    media = api.upload(content, "../../etc/passwd.jpg")
    assert api.upload(content, "é.png") == media
    assert shown(api, media).format == "PNG"


def test_a_turned_photo_is_upright_in_editor_and_export_and_its_original_is_kept(api, project):
    pixels = np.zeros((40, 80, 3), np.uint8)
    pixels[:, :40] = 255
    exif, buffer = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.fromarray(pixels).save(buffer, "JPEG", exif=exif)
    media = api.upload(buffer.getvalue())

    for version in ("image", "thumbnail"):
        image = shown(api, media, version)
        assert (image.size, dict(image.getexif())) == ((40, 80), {})
        assert image.getpixel((20, 10))[0] > 250 > 5 > image.getpixel((20, 70))[0]
    assert api.http.get(f"/api/media/{media}/original").content == buffer.getvalue()
    api.add_frames(project, [{}], media)
    api.submit(api.next(project))
    [exported] = api.export(project)["images"]
    assert (exported["width"], exported["height"]) == (40, 80)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "the file is empty"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "not an image"),
        (image_bytes((800, 800))[:-2000], "damaged"),
        (image_bytes((800, 800), file_format="PNG")[:-200], "damaged"),
        (png_claiming(25_000, 10_000), "the limit is 200 megapixels"),
    ],
    ids=["empty", "svg", "cut-jpeg", "cut-png", "huge"],
)
def test_a_bad_file_is_refused_by_name_and_cause(api, content, complaint):
    response = api.http.post("/api/media", params={"name": "holiday/1.jpg"}, content=content)
    assert response.status_code in (413, 422)
    assert response.json()["detail"].startswith("holiday/1.jpg: ")
    assert complaint in response.json()["detail"]


def test_uploading_again_restores_a_lost_file(api, server):
    media = api.upload()
    server.media.path(media, "original").unlink()
    assert api.http.get(f"/api/media/{media}/image").status_code == 404
    api.upload()
    assert shown(api, media).size == (640, 480)
