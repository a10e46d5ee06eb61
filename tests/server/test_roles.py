"""Every route, called by everyone. A new route fails here until it is given a place below."""

import re
import uuid
from collections import Counter
from contextlib import ExitStack

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient
from pydantic import SecretStr
from sqlalchemy import event
from starlette.middleware import Middleware

from fuselabel.server.accounts.models import CredentialKind
from fuselabel.server.app import create_app
from fuselabel.server.web.access import RULES
from tests.server.databases import slow_on_postgresql

MONITOR_TOKEN = "a token that only monitors hold"

ADMINISTRATORS = {"administrator"}
LEADS = ADMINISTRATORS | {"lead"}
REVIEWERS = LEADS | {"reviewer"}
MEMBERS = REVIEWERS | {"annotator"}
OUTSIDERS = {"another project's lead", "another project's annotator", "in no project"}
ACCOUNTS = MEMBERS | OUTSIDERS
EVERYONE = ACCOUNTS | {"stranger", "wrong token", "link as a token", "worker", "monitor"}

# Methods, and a path below /api. P stands for a project's path, F for a frame's, * for other ids.
EXPECTED = [
    (
        EVERYONE,
        """
        GET /health; POST /session; POST /password-reset; POST /password-reset/preview
        POST /invitations/preview; POST /invitations/accept
        """,
    ),
    (
        ACCOUNTS,
        """
        GET DELETE /session; GET /projects; GET HEAD /openapi.json; POST /invitations/join
        PUT /account/password; GET POST /account/tokens; DELETE /account/tokens/*
        """,
    ),
    (
        MEMBERS,
        """
        GET P; GET P/progress; GET P/frames; GET P/members; GET P/class-sizes; POST P/next
        POST F/open; PUT F/annotation; PUT DELETE F/draft; POST F/heartbeat; POST F/release
        POST F/skip; POST F/suggestions; POST F/fit
        GET F/scene; GET F/scene/frames; GET POST F/scene/tracks; GET F/scene/tracks/*
        POST F/scene/edits/preview; PUT F/scene/edits/*
        GET F/revisions; GET F/revisions/*; GET F/revisions/*/changes
        GET /media/*/image; GET /media/*/thumbnail; GET /media/*/points; GET /media/*/original
        """,
    ),
    (
        REVIEWERS,
        """
        GET P/insights; GET P/insights/scores; GET P/insights/bks
        POST P/review/next; GET P/review/queue; GET F/review; PUT F/reviews/*; GET P/assignments
        POST F/revisions/*/restore
        GET P/embedder; GET P/selection; GET P/rounds; GET P/rounds/*; GET P/rounds/*/frames
        GET P/rounds/*/balance; GET P/map; GET P/map/points; GET P/map/colours; GET P/map/groups
        GET P/map/rounds/*; POST P/images; POST P/search
        """,
    ),
    (
        LEADS,
        """
        PATCH P; POST P/classes; PATCH P/classes/*
        PUT DELETE P/members/*; GET POST P/invitations; DELETE P/invitations/*
        POST P/frames; POST P/videos; POST P/import; GET P/export; GET P/export-formats
        POST P/batch; POST P/detections; POST P/files; POST P/files/known
        GET P/export-report; POST P/assignments; GET P/insights/people
        GET P/pruning; POST P/pruning/*
        GET POST P/webhooks; PATCH DELETE P/webhooks/*; POST P/webhooks/*/test
        GET P/webhooks/*/deliveries; POST P/webhooks/*/deliveries/*/resend
        POST P/detectors; PATCH P/detectors/*; POST P/detectors/*/reload
        POST P/detection/pause; POST P/detection/resume; POST P/detection/cancel
        POST P/detection/retry
        PUT DELETE P/embedder; POST P/embedder/pause; POST P/embedder/resume; POST P/embeddings
        PATCH P/selection; POST P/map; POST P/rounds; POST P/rounds/chosen; DELETE P/rounds/*
        POST P/rounds/*/apply; POST P/rounds/*/withdraw; GET P/rounds/*/export
        """,
    ),
    (LEADS | {"another project's lead"}, "POST /media"),
    (
        ADMINISTRATORS,
        """
        POST /projects; DELETE P
        GET /users; PATCH /users/*; POST /users/*/password-reset
        GET /users/*/tokens; DELETE /users/*/tokens/*
        GET POST /administrator-invitations; DELETE /administrator-invitations/*
        """,
    ),
    (ADMINISTRATORS | {"monitor"}, "GET /metrics; GET /health/details"),
    (
        {"worker"},
        """
        POST /worker/heartbeat; POST /worker/claim; GET /worker/media/*; POST /worker/loaded/*
        POST /worker/looked/*; POST /worker/classified/*; POST /worker/detections
        POST /worker/embedder/*; POST /worker/texts/*; POST /worker/vectors
        """,
    ),
]


def expectations():
    for allowed, text in EXPECTED:
        for entry in filter(str.strip, re.split("[;\n]", text)):
            *methods, shape = entry.split()
            yield from (((method, shape), allowed) for method in methods)


def calls(app):
    """Each route's method, shape and path. Deleting the project comes last."""
    found = []
    for route in iter_route_contexts(app.routes):
        shape = route.path.removeprefix("/api").replace("/projects/{project_id}", "P")
        shape = re.sub(r"\{\w+\}", "*", shape.replace("/frames/{frame_id}", "F"))
        found += [(method, shape, route.path_format) for method in route.methods or ()]
    return sorted(found, key=lambda call: call[:2] == ("DELETE", "P"))


@pytest.fixture
def passed():
    """The paths of the requests that got past the guard."""
    return []


@pytest.fixture
def app(server, passed):
    def watch(app):
        async def watched(scope, receive, send):
            passed.append(scope.get("path"))
            await app(scope, receive, send)

        return watched

    server.settings.monitor_token = SecretStr(MONITOR_TOKEN)
    app = create_app(server)
    app.user_middleware.append(Middleware(watch))
    return app


@pytest.fixture
def fill_in(api, project):
    """Makes a path point at a real project, frame and photo."""
    media = api.upload()
    api.push(project, [{"name": "a", "media": media, "scene": "s", "index": 0}])
    ids = {"project_id": project, "frame_id": api.frames(project)[0]["id"], "media_id": media}
    ids |= {"token_id": "0" * 64, "edit_id": uuid.uuid4(), "review_id": uuid.uuid4()}
    return lambda path: re.sub(r"\{(\w+)\}", lambda name: str(ids.get(name[1], 1)), path)


@pytest.fixture
def callers(server, api, project, client, issue, member, person):
    other = api.create_project()
    new = {role: member(project, role).http for role in ("annotator", "reviewer", "lead")}
    new |= {
        "another project's lead": member(other, "lead").http,
        "another project's annotator": member(other, "annotator").http,
        "in no project": person("loner").http,
        "stranger": client(),
        "wrong token": client("fl_wrong"),
        "link as a token": client(issue(CredentialKind.SIGN_IN_LINK)),
        "worker": client(server.worker_token),
        "monitor": client(MONITOR_TOKEN),
    }
    with ExitStack() as stack:
        yield {who: stack.enter_context(http) for who, http in new.items()} | {
            "administrator": api.http
        }


def refusal(who, allowed, shape):
    if who not in ACCOUNTS or allowed == {"worker"}:
        return 401
    is_of_a_project = shape.startswith(("P", "F", "/media/")) and allowed != ADMINISTRATORS
    return 404 if who in OUTSIDERS and is_of_a_project else 403


@slow_on_postgresql
def test_every_route_admits_exactly_those_it_should(app, callers, fill_in, passed):
    expected = dict(expectations())
    assert len(expected) == len(list(expectations())), "a route is listed twice"
    assert {call[:2] for call in calls(app)} == set(expected)
    assert set(callers) == EVERYONE

    wrong = []
    for method, shape, path in calls(app):
        allowed = expected[method, shape]
        for who, http in callers.items():
            passed.clear()
            status = http.request(method, fill_in(path)).status_code
            if who in allowed:
                # With no workers, the detailed health check rightly answers 503.
                right = passed and status not in (401, 403, 500)
            else:
                right = not passed and status == refusal(who, allowed, shape)
            if not right:
                wrong.append(f"{method} {shape} as {who}: {status}")
    assert wrong == []


@pytest.mark.parametrize("server", ["sqlite"], indirect=True)
class TestTheGuard:
    def test_rules_name_routes_and_no_two_routes_share_a_name(self, app):
        names = Counter(route.name for route in iter_route_contexts(app.routes))
        assert set(RULES) - set(names) == set()
        assert [name for name, count in names.items() if count > 1] == []

    def test_a_route_without_a_rule_is_for_administrators(self, server, project, member):
        http, fresh = member(project, "lead").http, create_app(server)
        for path in ("/api/projects/{project_id}/new", "/new"):
            fresh.get(path, name=path)(lambda: "reached")
        lead = TestClient(fresh, base_url=str(http.base_url), headers=http.headers)
        for path in (f"/api/projects/{project}/new", "/new"):
            assert lead.get(path).status_code == 403

    def test_no_other_spelling_of_an_id_slips_past(self, api, project, member):
        [frame] = api.add_frames(project, [{}])
        outsider = member(api.create_project(), "lead").http
        for spelling in ("+{}", "0{}", "{}.0", "%20{}", "{}%0A", "{}%00", "0_{}", "{}" + "9" * 30):
            for path, number in (("projects/{}/next", project), ("frames/{}/open", frame)):
                answer = outsider.post("/api/" + path.format(spelling.format(number)))
                assert answer.status_code == 404, answer.request.url

    def test_a_refused_body_is_not_read(self, project, member):
        read = []

        def body():
            read.append(True)
            yield b"{}"

        http = member(project, "annotator").http
        assert http.post(f"/api/projects/{project}/frames", content=body()).status_code == 403
        assert read == []

    def test_identity_role_and_frame_take_one_query(self, server, api, project, member):
        [frame] = api.add_frames(project, [{}])
        http = member(project, "annotator").http
        statements = record_statements(server)
        assert http.put(f"/api/frames/{frame}/annotation").status_code == 422
        assert len(statements) == 1

    def test_no_get_writes_to_the_database(self, server, app, api, project, fill_in):
        api.submit(api.next(project))
        statements = record_statements(server)
        for method, _, path in calls(app):
            if method == "GET":
                api.http.get(fill_in(path))
                verbs = {statement.split()[0] for statement in statements}
                assert not verbs & {"INSERT", "UPDATE", "DELETE"}, path
        assert "SELECT" in verbs


def record_statements(server):
    statements = []

    def record(_connection, _cursor, statement, *_):
        statements.append(statement)

    backend = server.database.backend
    for engine in {backend.reader, backend.writer, backend.snapshot}:
        event.listen(engine, "before_cursor_execute", record)
    return statements
