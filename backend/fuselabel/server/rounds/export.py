"""A round as a list of its frames or scenes, in the order to label them."""

import csv
import io
import json
import re
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import ConflictError, InputError
from fuselabel.server.frames.models import Frame
from fuselabel.server.rounds.listing import describe_round
from fuselabel.server.rounds.models import Pick, Round
from fuselabel.server.rounds.schemas import Unit

ListFormat = Literal["txt", "csv", "json"]
MEDIA_TYPES: dict[ListFormat, str] = {
    "txt": "text/plain",
    "csv": "text/csv",
    "json": "application/json",
}
# What a spreadsheet would run as a formula, or turn into a number or a date: KITTI's 000123, say.
NOT_TEXT = re.compile(r"\s*([=+\-@']|[\d.][\d\s.,:/eE%+\-]*$)")


def export_round(
    session: Session, *, entry: Round, unit: Unit | None, list_format: ListFormat
) -> bytes:
    """`unit` is the round's own unless given."""
    if entry.outcome is None:
        raise ConflictError(f"Round {entry.number} has no picks: {entry.message}")
    query = select(Frame.name, Frame.scene).join(Pick).where(Pick.round_id == entry.id)
    frames = session.execute(query.order_by(Pick.position)).all()
    scenes = list(dict.fromkeys(scene for _, scene in frames if scene))
    if list_format == "json":
        record = describe_round(session, project_id=entry.project_id, number=entry.number)
        lists = {"frames": [name for name, _ in frames], "scenes": scenes}
        return json.dumps(record.model_dump(mode="json") | lists, indent=1).encode()
    if (unit or entry.outcome["unit"]) == "frames":
        header, rows = ["frame", "scene"], [[name, scene or ""] for name, scene in frames]
    elif loose := sum(not scene for _, scene in frames):
        raise InputError(
            f"A list of scenes would lose the frames that are in none ({loose:,}), "
            "so export this round's frames instead."
        )
    else:
        header, rows = ["scene"], [[scene] for scene in scenes]
    if list_format == "txt":
        return "".join(f"{row[0]}\n" for row in rows).encode()
    table = io.StringIO()
    csv.writer(table).writerows([header, *([_as_text(cell) for cell in row] for row in rows)])
    # Without the mark, Excel reads the file in the system's old code page.
    return table.getvalue().encode("utf-8-sig")


def _as_text(name: str) -> str:
    return f"'{name}" if NOT_TEXT.match(name) else name
