"""Many small files in one request and one transaction, which cost more than a small file does."""

from typing import Annotated

import msgspec

from fuselabel.errors import InputError
from fuselabel.server.accounts.caller import Caller
from fuselabel.server.batches.schemas import BundledFile, StoredBundle
from fuselabel.server.context import Server
from fuselabel.server.media.originals import media_id_of
from fuselabel.server.media.service import keep_file, record_media, stored_ids
from fuselabel.server.projects.setup import load_setup
from fuselabel.server.team.media import note_uploads

MAX_FILES = 1000

_decoder = msgspec.msgpack.Decoder(
    Annotated[list[tuple[str, bytes]], msgspec.Meta(max_length=MAX_FILES)]
)


def add_bundle(server: Server, *, project_id: int, caller: Caller, body: bytes) -> StoredBundle:
    """Every file is on the disk before its row is committed."""
    try:
        files = [(media_id_of(content), name, content) for name, content in _decoder.decode(body)]
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"Send a MessagePack array of up to {MAX_FILES:,} [name, bytes] pairs: {error}"
        ) from None
    with server.database.read() as session:
        load_setup(session, project_id=project_id)
        stored = stored_ids(session, [media_id for media_id, _, _ in files])
    rows, answers = [], []
    for media_id, name, content in files:
        try:
            if media_id not in stored:
                rows.append(keep_file(server.media, name=name, content=content, media_id=media_id))
        except InputError as error:
            answers.append(BundledFile(id=None, error=str(error)))
        else:
            stored.add(media_id)
            answers.append(BundledFile(id=media_id, error=None))
    with server.database.write() as session:
        record_media(session, rows)
        note_uploads(session, caller=caller, media_ids=stored)
    return StoredBundle(files=answers)
