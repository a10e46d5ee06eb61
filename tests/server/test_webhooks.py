"""Webhooks, sent to real receivers on loopback."""

import threading
import uuid

import pytest
import standardwebhooks
from sqlalchemy import select, update

from fuselabel.errors import InputError
from fuselabel.server.context import Server
from fuselabel.server.database.dialects import now
from fuselabel.server.jobs.models import Job, JobKind
from fuselabel.server.webhooks import outbox, sending
from fuselabel.server.webhooks.addresses import allowed_addresses, check_address
from fuselabel.server.webhooks.events import Event, announce
from fuselabel.server.webhooks.models import AwaitedPush, Delivery, Webhook
from fuselabel.server.webhooks.tasks import deliver_events
from tests.server.selecting import add_pool, blobs
from tests.server.test_detection import hub  # noqa: F401
from tests.support.datasets import on_sqlite
from tests.support.receiver import ANSWER_TEXT, Receiver
from tests.support.services import wait_for


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def other():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def add(server, api, project, receiver):
    """Allows an address, and adds a webhook for it."""

    def add(url=receiver.url, project=project, **fields):
        server.settings.webhook_addresses += f",{url}"
        return Hook(api, project, api.post(f"/projects/{project}/webhooks", {"url": url, **fields}))

    return add


class Hook:
    def __init__(self, api, project, created):
        self.api, self.secret = api, created["secret"]
        self.path = f"/projects/{project}/webhooks/{created['id']}"

    def test(self):
        self.api.post(f"{self.path}/test")

    def deliveries(self):
        return self.api.get(f"{self.path}/deliveries")["items"]


def pass_time(server, seconds):
    """Move everything that waits for a moment back by so much."""
    columns = (Delivery.due_at, Delivery.queued_at, Webhook.rests_until, AwaitedPush.pushed_at)
    with server.database.write() as session:
        for column in columns:
            session.execute(update(column.class_).values({column: column - seconds}))


def seconds_to_next_job(server):
    with server.database.read() as session:
        return session.scalar(select(Job.due_at - now()).where(Job.kind == JobKind.DELIVER))


def test_a_message_is_signed_and_its_secret_shown_once(
    api, project, add, receiver, run_fusion_jobs
):
    hook = add(f"{receiver.url}/hooks")
    hook.test()
    run_fusion_jobs()
    [sent] = receiver.received
    payload = standardwebhooks.Webhook(hook.secret).verify(sent.body, sent.headers)
    assert (sent.path, payload["type"], payload["data"]) == (
        "/hooks",
        "test",
        {"project_id": project},
    )
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        standardwebhooks.Webhook(add().secret).verify(sent.body, sent.headers)
    [delivery] = hook.deliveries()
    assert (delivery["state"], delivery["message_id"]) == ("delivered", sent.headers["webhook-id"])
    shown = str([api.get(f"/projects/{project}/webhooks"), api.patch(hook.path, {}), delivery])
    assert hook.secret not in shown
    assert ANSWER_TEXT not in shown


def test_a_refused_message_is_tried_for_a_day_and_can_be_resent(
    server, api, add, receiver, run_fusion_jobs
):
    hook, waited, receiver.status = add(), 0, 503
    hook.test()
    run_fusion_jobs()
    while (wait := seconds_to_next_job(server)) is not None:
        pass_time(server, wait + 1)
        waited += wait
        run_fusion_jobs()
    assert waited / 3600 == pytest.approx(24, abs=0.5)
    [failed] = hook.deliveries()
    assert (failed["state"], failed["attempts"], failed["outcome"]) == (
        "failed",
        11,
        "Answered 503.",
    )
    receiver.status = 204
    api.post(f"{hook.path}/deliveries/{failed['id']}/resend")
    run_fusion_jobs()
    assert [delivery["state"] for delivery in hook.deliveries()] == ["delivered", "failed"]
    assert len(receiver.received) == 12
    assert len({(sent.headers["webhook-id"], sent.body) for sent in receiver.received}) == 1
    pass_time(server, outbox.KEPT_SECONDS)
    hook.test()
    run_fusion_jobs()
    assert len(hook.deliveries()) == 1


def test_a_message_shares_its_events_fate_and_outlives_a_crash(server, project, add, receiver):
    hook = add()

    def approve(frame_id, fails=False):
        with server.database.write() as session:
            data = {"frame_id": frame_id}
            announce(session, project_id=project, event=Event.FRAME_APPROVED, data=data)
            if fails:
                raise InputError("rolled back")

    with pytest.raises(InputError):
        approve(1, fails=True)
    approve(2)
    with server.database.write() as session:
        assert outbox.claim(session, webhook_id=session.scalar(select(Webhook.id)))
    restarted = Server.open(server.settings)
    deliver_events(restarted.database, project)
    assert not receiver.received
    pass_time(server, outbox.LEASE_SECONDS + 1)
    deliver_events(restarted.database, project)
    restarted.database.close()
    assert receiver.events("frame.approved") == [{"project_id": project, "frame_id": 2}]
    assert [delivery["state"] for delivery in hook.deliveries()] == ["delivered"]


def test_a_hanging_receiver_delays_no_other(
    server, api, project, add, receiver, other, monkeypatch
):
    monkeypatch.setattr(sending, "TIMEOUT_SECONDS", 300)
    hanging, same, elsewhere = add(other.url), add(), add(project=api.create_project())
    other.drips = True
    hanging.test()
    job = threading.Thread(target=deliver_events, args=(server.database, project))
    job.start()
    wait_for(lambda: other.received, "the first request", 30)
    same.test()
    elsewhere.test()
    wait_for(lambda: len(receiver.received) == 2, "the other receivers' messages", 30)
    assert hanging.deliveries()[0]["state"] == "pending"
    other.drips = False
    job.join()


def test_a_silent_receiver_is_cut_off_and_rested(
    server, add, receiver, run_fusion_jobs, monkeypatch
):
    monkeypatch.setattr(sending, "TIMEOUT_SECONDS", 0.2)
    hook, receiver.drips = add(), True
    for _ in range(3):
        hook.test()
    run_fusion_jobs()
    assert [delivery["attempts"] for delivery in hook.deliveries()] == [0, 0, 1]
    assert hook.deliveries()[-1]["outcome"] == "No answer within 0.2 seconds."
    pass_time(server, outbox.DAY + 1)
    run_fusion_jobs()
    assert {delivery["state"] for delivery in hook.deliveries()} == {"failed"}
    assert seconds_to_next_job(server) is None


@on_sqlite
def test_neither_a_redirect_nor_a_proxy_leads_elsewhere(
    add, receiver, other, run_fusion_jobs, monkeypatch
):
    for name in ("http_proxy", "all_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, other.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    hook, receiver.status, receiver.location = add(), 307, other.url
    hook.test()
    run_fusion_jobs()
    assert (len(receiver.received), other.received) == (1, [])
    assert hook.deliveries()[0]["outcome"] == "Answered 307. Redirects are not followed."


@on_sqlite
def test_only_allowed_addresses_are_called(
    server, api, project, add, receiver, other, run_fusion_jobs
):
    refusal = api.http.post(f"/api/projects/{project}/webhooks", json={"url": receiver.url})
    assert refusal.status_code == 422
    assert "FUSELABEL_WEBHOOK_ADDRESSES" in refusal.text
    hook = add()
    assert api.http.patch(f"/api{hook.path}", json={"url": other.url}).status_code == 422
    hook.test()
    server.settings.webhook_addresses = other.url
    run_fusion_jobs()
    assert receiver.received == other.received == []
    assert "has not allowed" in hook.deliveries()[0]["outcome"]
    api.patch(hook.path, {"url": other.url})
    api.post(f"{hook.path}/deliveries/{hook.deliveries()[0]['id']}/resend")
    run_fusion_jobs()
    assert len(other.received) == 1


def test_addresses_are_compared_by_their_parts(receiver, other):
    url, port = receiver.url, receiver.server_port
    setting = f" {url}/hooks/ ,\n{url}/plain"
    for path in ("/hooks", "/hooks/a/b?key=../1", "/plain/", "/other/../hooks/a"):
        assert check_address(f" {url.upper()}{path} ", setting).port == port
    escapes = ("/..", "/%2e%2e/a", "/%252e%252e/a", "/..%2fa", "/..;/a", "/a\\..\\..\\b", "-admin")
    for refused in (
        *(f"{url}/hooks{path}" for path in (*escapes, "#part", "/\0", "/\n/a", "/\ud800")),
        *(url, f"{url}/Hooks", f"{url}/?/hooks/", f"{url}/hooks%2fa", f"{other.url}/hooks"),
        f"https://127.0.0.1:{port}/hooks",
        f"http://localhost:{port}/hooks",
        f"{url}@127.0.0.1:{other.server_port}/hooks",
        f"http://user:password@127.0.0.1:{port}/hooks",
        *(f"127.0.0.1:{port}/hooks", f"{url}00000/hooks", "", "http://", "http://[", "http://xn--"),
    ):
        with pytest.raises(InputError):
            check_address(refused, setting)
    for mistake in ("*", f"127.0.0.1:{port}", f"{url}/?key=1"):
        with pytest.raises(InputError, match="FUSELABEL_WEBHOOK_ADDRESSES, entry 2"):
            allowed_addresses(f"{url},{mistake}")


@on_sqlite
def test_webhooks_and_deliveries_belong_to_their_project(api, project, add, receiver):
    second = api.create_project()
    hook, foreign = add(), add(project=second)
    foreign.test()
    crossed = foreign.path.replace(f"/projects/{second}/", f"/projects/{project}/")
    for method, path in (
        ("DELETE", crossed),
        ("GET", f"{crossed}/deliveries"),
        ("POST", f"{crossed}/test"),
        ("POST", f"{hook.path}/deliveries/{foreign.deliveries()[0]['id']}/resend"),
    ):
        assert api.http.request(method, f"/api{path}").status_code == 404
    api.call("DELETE", foreign.path)
    assert api.get(f"/projects/{second}/webhooks")["items"] == []


@pytest.mark.usefixtures("hub")
def test_a_push_of_many_requests_is_announced_once_when_detected(
    server, api, add, receiver, model_worker, run_fusion_jobs
):
    project = api.create_project(["couch"], [{"kind": "model", "spec": "hf:test/a"}])
    add(project=project)
    for _ in range(3):
        frame_ids = api.add_frames(project, [None, None])
        run_fusion_jobs()
    pass_time(server, 60)
    run_fusion_jobs()
    assert not receiver.received
    model_worker.work(seconds=60)
    api.add_frames(project, [None])
    run_fusion_jobs()
    span = {"first_frame_id": frame_ids[0], "last_frame_id": frame_ids[-1]}
    first = {"project_id": project, **span, "frames": 6, "failed": 0, "left_out": 0}
    assert receiver.events("batch.ready") == [first]
    model_worker.work(seconds=60)
    pass_time(server, 60)
    run_fusion_jobs()
    assert [event["frames"] for event in receiver.events("batch.ready")] == [6, 1]
    assert seconds_to_next_job(server) is None


def test_rounds_and_approvals_are_announced_to_those_who_listen(
    server, api, project, add, receiver, other, run_fusion_jobs
):
    add_pool(server, api, project, blobs([3, 3]))
    rounds = f"/projects/{project}/rounds"
    api.post(f"{rounds}/chosen", {"frame_ids": [api.frames(project)[0]["id"]], "unit": "frames"})
    api.submit(api.next(project))
    add()
    add(other.url, events=["frame.approved"])
    api.post(rounds, {"name": "Night", "count": 2, "unit": "frames"})
    run_fusion_jobs()
    the_round = {"project_id": project, "round": 2, "name": "Night", "frames": 2}
    assert receiver.events("round.picked") == [the_round]
    api.post(f"{rounds}/2/apply")
    for finished in ([], [the_round], [the_round]):
        api.submit(task := api.next(project))
        run_fusion_jobs()
        assert receiver.events("round.finished") == finished
    verdict = f"/frames/{task['frame']['id']}/reviews/{uuid.uuid4()}"
    for _ in range(2):
        api.call("PUT", verdict, {"verdict": "accepted", "revision": 1})
    run_fusion_jobs()
    assert [sent.payload["data"]["frame_id"] for sent in other.received] == [task["frame"]["id"]]
