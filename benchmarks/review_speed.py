"""The queues of review and of assigned work, in a small project and in a large one.

python -m benchmarks.review_speed [--frames 200000] [--postgresql]

Half of the frames are assigned to one person and lie at the head of the queue. Two fifths await
review, and most of those are the reviewer's own, which must be passed over. With SQLite the times
are the processor time of client and API; with PostgreSQL they are wall time.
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

from sqlalchemy import insert, literal, select, text, update

from benchmarks.scene_speed import sign_in
from fuselabel.server.accounts.models import User
from fuselabel.server.context import Server
from fuselabel.server.database.statements import insert_many
from fuselabel.server.frames.models import IS_CHECKED, Frame
from fuselabel.server.labelling.models import Revision
from fuselabel.server.review.ranks import UNASSESSED
from fuselabel.server.settings import Settings
from fuselabel.server.team.models import Member
from tests.support.api import Api
from tests.support.services import PostgreSQL

REPEATS = 15


def fill(server: Server, lead: Api, size: int, reviewer_id: int) -> int:
    project, media = lead.create_project(), lead.upload()
    common = {"project_id": project, "media_id": media, "preview": b"", "flagged_count": 0}
    common |= {"width": 640, "height": 480}
    waiting = {"status": "todo", "revision": 0, "annotator_id": None}
    own = {"status": "done", "revision": 1, "annotator_id": reviewer_id}
    states = [waiting] * 6 + [own] * 3 + [own | {"annotator_id": server.administrator_id}]
    rows = [common | states[10 * i // size] | {"name": str(i)} for i in range(size)]
    submitted = (Frame.project_id == project, IS_CHECKED)
    revisions = {
        "project_id": Frame.project_id,
        "frame_id": Frame.id,
        "number": Frame.revision,
        "user_id": Frame.annotator_id,
        "request_digest": literal(b"made up"),
        "objects": literal([], Revision.objects.type),
    }
    with server.database.write() as session:
        insert_many(session, Frame, rows)
        session.execute(update(Frame).where(*submitted).values(review_rank=UNASSESSED + Frame.id))
        made_up = select(*revisions.values()).where(*submitted)
        session.execute(insert(Revision).from_select(list(revisions), made_up))
        session.add(Member(project_id=project, user_id=reviewer_id, role="reviewer"))
        session.execute(update(User).where(User.id == reviewer_id).values(is_administrator=False))
    return project


def measure(server: Server, size: int) -> dict[str, float]:
    lead, assignee, reviewer = (sign_in(server, f"{name} {size}") for name in "abc")
    project = fill(server, lead, size, reviewer.get("/session")["id"])
    path = f"/projects/{project}"
    clock = time.perf_counter if server.settings.database_url else time.process_time

    def milliseconds(action: Callable[[], object], repeats: int = REPEATS) -> float:
        times = timeit.repeat(action, timer=clock, repeat=repeats, number=1)
        return round(1000 * statistics.median(times), 1)

    def assign(count: int) -> None:
        lead.post(f"{path}/assignments", {"user_id": assignee_id, "count": count})

    def review(verdict: str) -> None:
        frame_id = reviewer.post(f"{path}/review/next")["frame"]["id"]
        body = {"verdict": verdict, "revision": 1, "comments": [{"text": "Made up"}]}
        reviewer.call("PUT", f"/frames/{frame_id}/reviews/{uuid.uuid4()}", body)

    assignee_id = assignee.get("/session")["id"]
    half = milliseconds(lambda: assign(size // 2), 1)
    if server.settings.database_url:
        # Autovacuum would do this within a minute.
        with server.database.read() as session:
            session.execute(text("VACUUM ANALYZE"))
    return {
        "frames": size,
        "assigning half": half,
        "assigning 10": milliseconds(lambda: assign(10)),
        "the assignee's next": milliseconds(lambda: assignee.next(project)),
        "someone else's next": milliseconds(lambda: lead.next(project)),
        "next to review, and accept": milliseconds(lambda: review("accepted")),
        "next to review, and reject": milliseconds(lambda: review("rejected")),
        "50 frames of the review queue": milliseconds(lambda: reviewer.get(f"{path}/review/queue")),
        "counts per person": milliseconds(lambda: lead.get(f"{path}/assignments")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=200_000)
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    with ExitStack() as running:
        folder, url = Path(running.enter_context(tempfile.TemporaryDirectory())), None
        if options.postgresql:
            running.callback((database := PostgreSQL()).stop)
            url = database.new_database()
        server = Server.open(Settings(data_dir=folder, database_url=url))
        running.callback(server.database.close)
        for size in (options.frames // 10, options.frames):
            print("ms", json.dumps(measure(server, size)), flush=True)


if __name__ == "__main__":
    main()
