"""A file in the form that is asked for. Forms that the store lacks are made from the original."""

import threading
from contextlib import suppress

from sqlalchemy.orm import Session

from fuselabel.errors import NotFoundError
from fuselabel.formats.images import render
from fuselabel.server.media.models import Media
from fuselabel.server.media.originals import Source, locate, read_original
from fuselabel.server.media.store import Version

__all__ = ["get_image", "photo_extension", "read_original", "read_photo", "read_upright"]

# A decoded file can take gigabytes, so only a few are held at once however many are asked for.
decoding = threading.Semaphore(4)


def get_image(session: Session, *, media_id: str) -> Media:
    media = session.get(Media, media_id)
    if media is None or media.kind != "image":
        raise NotFoundError(f"There is no image with the id {media_id}.")
    return media


def upright_version(media: Media) -> Version:
    return "display" if media.has_display_copy else "original"


def read_upright(session: Session, media_id: str) -> bytes:
    """The photo as the editor shows it, in the format that `photo_extension` names."""
    version = upright_version(get_image(session, media_id=media_id))
    return read_photo(locate(session, media_id), version)


def photo_extension(session: Session, media_id: str) -> str:
    display_type = get_image(session, media_id=media_id).display_type or ""
    return display_type.removeprefix("image/").replace("jpeg", "jpg")


def read_photo(source: Source, version: Version) -> bytes:
    if version == "original":
        return source.read()
    if content := source.store.read(source.media_id, version):
        return content
    original = source.read()
    with decoding:
        image = render(original)
    content = image.thumbnail if version == "thumbnail" else image.display
    assert content
    # A full disk need not keep anyone from looking.
    with suppress(OSError):
        source.store.write(source.media_id, version, content)
    return content
