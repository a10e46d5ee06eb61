"""Faults on the real stack, while 50 simulated annotators work and frames keep arriving.

The tests of one stack share it, so each also meets whatever the earlier faults left behind.
"""

import signal
import threading
import time
from contextlib import ExitStack

import httpx
import psutil
import pytest
from sqlalchemy import select, update

from fuselabel.server.accounts.models import CredentialKind, User
from fuselabel.server.accounts.service import issue_secret
from fuselabel.server.context import Server
from fuselabel.server.database.dialects import now
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.jobs.models import Job, JobState
from fuselabel.server.labelling.models import Draft, Revision
from fuselabel.server.settings import Settings
from fuselabel.server.team.models import Member
from fuselabel_workers import celery_app
from tests.server.test_learning import assert_counts_equal_a_rebuild
from tests.support.api import CLASSES, Api
from tests.support.live import run
from tests.support.services import wait_for
from tests.support.squares import SQUARES
from tests.system.crowd import Crowd
from tests.system.stacks import OneMachine, Team

pytestmark = pytest.mark.slow

ANNOTATORS = 50
PROJECT = 1
OUTAGE_SECONDS = 2


@pytest.fixture(scope="module", params=[Team, OneMachine])
def stack(request, tmp_path_factory):
    with ExitStack() as running:
        stack = request.param(running, tmp_path_factory.mktemp("logs"))
        stack.start(*(name for name in stack.commands if name != "models"))
        stack.wait_until_serving()
        stack.start(*(stack.commands.keys() - stack.processes.keys()))
        stopping = threading.Event()
        running.callback(stopping.set)

        def keep_favouring():
            while not stopping.wait(2):
                stack.favour_workers()

        threading.Thread(target=keep_favouring, daemon=True).start()
        yield stack


@pytest.fixture(scope="module")
def server(stack):
    """The test's own way into the database."""
    server = Server.open(Settings(**{"database_url": None} | stack.settings))
    yield server
    server.database.close()


@pytest.fixture(scope="module")
def crowd(stack, server):
    with server.database.write() as session:
        token = issue_secret(session, user_id=1, kind=CredentialKind.API_TOKEN)
    api = Api(
        httpx.Client(
            base_url=stack.urls[0], headers={"Authorization": f"Bearer {token}"}, timeout=120
        )
    )
    assert api.create_project([*CLASSES, "square"]) == PROJECT
    assert run("detector", "add", SQUARES, **stack.settings).returncode == 0
    tokens = {}
    with server.database.write() as session:
        for number in range(ANNOTATORS):
            session.add(user := User(name=f"annotator {number}", is_administrator=False))
            session.flush()
            session.add(Member(project_id=PROJECT, user_id=user.id, role="annotator"))
            tokens[user.id] = issue_secret(session, user_id=user.id, kind=CredentialKind.API_TOKEN)
    crowd = Crowd(stack.urls, PROJECT, token, tokens)
    yield crowd
    stack.kill_all()
    crowd.dismiss()


@pytest.fixture
def under_load(stack, server, crowd):
    """Returns the check that ends every test."""
    stack.restart_what_died()
    crowd.work(ANNOTATORS)
    crowd.setbacks.clear()

    def recovers(waits_out_leases=False):
        # The test's own connections may have been cut too.
        server.database.close()
        crowd.work(ANNOTATORS)
        crowd.rest()
        assert_no_job_is_stuck(server, waits_out_leases)
        assert_all_that_was_acknowledged_is_there(server, crowd)
        assert [frame for frame, people in crowd.holders.items() if len(people) > 1] == []
        assert_counts_equal_a_rebuild(server, PROJECT)

    return recovers


@pytest.fixture
def team(stack):
    if not isinstance(stack, Team):
        pytest.skip("one machine has neither PostgreSQL nor a broker")
    return stack


def jobs(server, *conditions):
    with server.database.read() as session:
        return session.execute(select(Job.id, Job.kind, Job.error).where(*conditions)).all()


def assert_no_job_is_stuck(server, waits_out_leases):
    """Some jobs are meant to wait for a quiet minute."""
    pending = (Job.state == JobState.STARTED) | (
        (Job.state == JobState.QUEUED) & (Job.due_at <= now())
    )
    # A job that has missed two heartbeats would be given out again 20 s later.
    silent = (Job.state == JobState.STARTED, Job.due_at > now(), Job.due_at < now() + 20)

    def finished():
        if not waits_out_leases and (ids := [job.id for job in jobs(server, *silent)]):
            with server.database.write() as session:
                session.execute(update(Job).where(Job.id == ids[0]).values(due_at=0))
        return not jobs(server, pending)

    wait_for(finished, "the jobs to finish", 180)
    assert jobs(server, Job.state == JobState.FAILED) == []
    with server.database.read() as session:
        unready = (Frame.status == FrameStatus.DETECTING) | Frame.error.is_not(None)
        assert session.execute(select(Frame.name, Frame.error).where(unready)).all() == []


def assert_all_that_was_acknowledged_is_there(server, crowd):
    """And only once: whatever was cut off has been sent again."""

    def ids(row):
        return sorted(str(entry["id"]) for entry in row.objects)

    with server.database.read() as session:
        revisions = session.scalars(select(Revision))
        assert {(r.frame_id, r.number): (r.user_id, ids(r)) for r in revisions} == crowd.revisions
        drafts = session.scalars(select(Draft))
        assert {(draft.frame_id, draft.user_id): ids(draft) for draft in drafts} == crowd.drafts
        assert dict(session.execute(select(Frame.name, Frame.media_id)).all()) == crowd.pushed
    assert all(server.media.has(media, "original") for media in crowd.pushed.values())


def test_fifty_people_at_once_meet_no_error(crowd, under_load):
    under_load()
    assert not crowd.setbacks
    assert len(set.union(*crowd.holders.values())) > ANNOTATORS / 2


def test_the_api_is_killed(stack, crowd, under_load):
    stack.processes["api"].popen.kill()
    stack.processes["api"].wait_until_gone()
    stack.restart_what_died()
    under_load()
    assert crowd.setbacks["cut off"]


def test_the_workers_are_killed_in_the_middle_of_jobs(stack, server, crowd, under_load):
    workers = stack.workers()

    def caught_working():
        for worker in workers:
            worker.suspend()
        if not (started := jobs(server, Job.state == JobState.STARTED)):
            for worker in workers:
                worker.resume()
        return started

    wait_for(caught_working, "a job to start")
    for worker in workers:
        worker.kill()
    wait_for(lambda: all(map(is_dead, workers)), "the workers to end")
    stack.restart_what_died()
    under_load(waits_out_leases=isinstance(stack, Team))


def is_dead(process):
    try:
        # Until its other threads have ended too, its parent is not told.
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    except psutil.NoSuchProcess:
        return True


def test_postgresql_is_killed(team, crowd, under_load):
    team.postgresql.kill()
    crowd.wait_for(lambda: crowd.setbacks[503] > ANNOTATORS, "people to be told")
    team.postgresql.start()
    under_load()
    assert all(process.popen.poll() is None for process in team.processes.values())


def test_redis_is_flushed_and_then_killed(team, crowd, under_load):
    for _ in range(20):
        team.redis.client().flushall()
        time.sleep(OUTAGE_SECONDS / 20)
    team.redis.kill()
    time.sleep(OUTAGE_SECONDS)
    team.redis.start()
    under_load()
    assert not crowd.setbacks


def test_tasks_are_delivered_twice(stack, server, crowd, under_load):
    """A second message finds the job taken. So jobs are also given away while they still run."""
    broker = isinstance(stack, Team) and celery_app.create_celery(stack.redis.url)
    given_away = set()

    def give_away():
        for queue in ("fusion", "models") if broker else ():
            broker.send_task(celery_app.TASK, queue=f"fuselabel.{queue}")
        running = select(Job.id).where(Job.state == JobState.STARTED, Job.id.not_in(given_away))
        overdue = update(Job).where(Job.id.in_(running.with_for_update(skip_locked=True)))
        with server.database.write() as session:
            given_away.update(session.scalars(overdue.values(due_at=0).returning(Job.id)))
        return len(given_away) >= 40

    crowd.wait_for(give_away, "jobs to give away")
    under_load()


def test_the_disk_is_full(stack, crowd, under_load):
    with stack.full_disk():
        crowd.wait_for(lambda: crowd.setbacks[507], "someone to be told")
        time.sleep(4 * OUTAGE_SECONDS)
    stack.restart_what_died()
    under_load()


def test_ctrl_c_leaves_no_process_behind(stack, under_load):
    processes = stack.every_process()
    for process in stack.processes.values():
        process.signal_group(signal.SIGINT)
    wait_for(lambda: all(map(is_dead, processes)), "every process to end", 60)
    for process in stack.processes.values():
        process.wait_until_gone()
    if isinstance(stack, Team):
        stack.start(*(name for name in stack.commands if name != "models"))
        stack.wait_until_serving()
    stack.restart_what_died()
    under_load()
