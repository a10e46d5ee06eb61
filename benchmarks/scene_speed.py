"""The queue and the timeline on one long scene, beside the same calls on a short one.

python -m benchmarks.scene_speed [--frames 200000] [--checked 1000] [--postgresql]

Client and API share this process. With SQLite the times are its processor time; with PostgreSQL,
which works elsewhere, they are wall time.
"""

import argparse
import json
import statistics
import tempfile
import time
import timeit
import uuid
from collections.abc import Callable
from contextlib import ExitStack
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

    clock = time.perf_counter if server.settings.database_url else time.process_time

    def milliseconds(action: Callable[[], object], repeats: int = REPEATS) -> float:
        times = timeit.repeat(action, timer=clock, repeat=repeats, number=1)
        return round(1000 * statistics.median(times), 1)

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
    parser.add_argument("--checked", type=int, default=1000)
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    with ExitStack() as running:
        folder, url = Path(running.enter_context(tempfile.TemporaryDirectory())), None
        if options.postgresql:
            running.callback((database := PostgreSQL()).stop)
            url = database.new_database()
        server = Server.open(Settings(data_dir=folder, database_url=url))
        running.callback(server.database.close)
        people = [sign_in(server, person) for person in ("holder", "other")]
        for sizes in ((SHORT, SHORT // 2), (options.frames, options.checked)):
            print("ms", json.dumps(measure(server, people, *sizes)), flush=True)


if __name__ == "__main__":
    main()
