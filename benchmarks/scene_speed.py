"""The queue and the timeline on one long scene, beside the same calls on a short one.

python -m benchmarks.scene_speed [--frames 200000] [--checked 3000]
"""

import argparse
import json
import statistics
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path

from fastapi.testclient import TestClient
from sqlalchemy import insert

from fuselabel.server.accounts.models import CredentialKind, User
from fuselabel.server.accounts.service import issue_secret
from fuselabel.server.app import create_app
from fuselabel.server.context import Server
from fuselabel.server.frames.models import Frame
from fuselabel.server.labelling.schemas import Submission
from fuselabel.server.labelling.submit import submit
from fuselabel.server.settings import Settings
from tests.support.api import Api, drawn
from tests.support.services import PostgreSQL

BOXES, REPEATS, SHORT = 15, 15, 100


def sign_in(server: Server, name: str) -> Api:
    with server.database.write() as session:
        session.add(user := User(name=name, is_administrator=True))
        session.flush()
        token = issue_secret(session, user_id=user.id, kind=CredentialKind.API_TOKEN)
    headers = {"Authorization": f"Bearer {token}"}
    return Api(TestClient(create_app(server), base_url="http://127.0.0.1:8000", headers=headers))


def milliseconds(action: Callable[[], object], repeats: int = REPEATS) -> float:
    def once() -> float:
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    return round(1000 * statistics.median(once() for _ in range(repeats)), 1)


def fill(server: Server, api: Api, length: int, checked: int) -> tuple[int, int]:
    """A scene that is partly checked, then lone frames. Returns the project and its first frame."""
    project, media = api.create_project(), api.upload()
    common = {"project_id": project, "media_id": media, "status": "todo", "preview": b""}
    common |= {"width": 640, "height": 480}
    scene = [{"name": str(i), "scene": "long", "scene_index": i} for i in range(length)]
    lone = [{"name": f"lone {i}", "scene": None, "scene_index": None} for i in range(SHORT)]
    with server.database.write() as session:
        session.execute(insert(Frame), [common | row for row in scene + lone])
    first = api.frames(project, limit=1)[0]["id"]
    objects = [drawn("car", [40 * n, 0, 40 * n + 30, 50]) | {"track": n} for n in range(BOXES)]
    labels = Submission.model_validate({"base_revision": 0, "objects": objects})
    with server.database.write() as session:
        for frame_id in range(first, first + checked):
            submit(session, frame_id=frame_id, user_id=server.administrator_id, submission=labels)
    return project, first


def measure(server: Server, people: list[Api], length: int, checked: int) -> dict[str, float]:
    holder, other = people
    project, first = fill(server, holder, length, checked)
    scene = f"/frames/{first}/scene"
    body = {"base_revision": 1, "edit": {"kind": "class", "track": 1, "label": "truck"}}

    def relabel() -> None:
        confirmation = holder.post(f"{scene}/edits/preview", body)["confirmation"]
        holder.call("PUT", f"{scene}/edits/{uuid.uuid4()}", body | {"confirmation": confirmation})

    return {
        "frames": length,
        "checked": checked,
        "next and submit in the scene": milliseconds(lambda: holder.submit(holder.next(project))),
        "someone else's first next": milliseconds(lambda: other.next(project), 1),
        "their later ones": milliseconds(lambda: other.next(project)),
        "outline": milliseconds(lambda: holder.get(scene), 3),
        "50 frames to play": milliseconds(lambda: holder.get(f"{scene}/frames")),
        "a track's lane": milliseconds(lambda: holder.get(f"{scene}/tracks/1"), 3),
        "relabelling a track": milliseconds(relabel, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=200_000)
    parser.add_argument("--checked", type=int, default=3000)
    options = parser.parse_args()
    database = PostgreSQL()
    try:
        for name, url in (("SQLite", None), ("PostgreSQL", database.new_database())):
            with tempfile.TemporaryDirectory() as folder:
                server = Server.open(Settings(data_dir=Path(folder), database_url=url))
                people = [sign_in(server, person) for person in ("holder", "other")]
                for sizes in ((SHORT, SHORT // 2), (options.frames, options.checked)):
                    print(name, "ms", json.dumps(measure(server, people, *sizes)), flush=True)
                server.database.close()
    finally:
        database.stop()


if __name__ == "__main__":
    main()
