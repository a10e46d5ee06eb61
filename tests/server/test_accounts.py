import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from argon2 import PasswordHasher
from fastapi.testclient import TestClient
from sqlalchemy import select, update

from fuselabel.errors import NotFoundError
from fuselabel.server.accounts import attempts, hashing
from fuselabel.server.accounts.models import Credential, PasswordAttempts, User
from fuselabel.server.accounts.passwords import recover_account
from fuselabel.server.app import create_app
from fuselabel.server.context import Server
from tests.server.databases import slow_on_postgresql
from tests.support.api import PASSWORD, Api, token_in

NEW_PASSWORD = "an entirely new password"

pytestmark = pytest.mark.usefixtures("cheap_hashes")


@pytest.fixture
def ada(api, project, client):
    ada = Api(client(api.invite(project, "annotator", "Ada")))
    ada.user_id = ada.get("/session")["id"]
    return ada


@pytest.fixture
def other_process(server):
    """A second server on the same data, which shares no memory with the first."""
    second = Server.open(server.settings)
    yield create_app(second)
    second.database.close()


def browser_at(app, address="192.0.2.1"):
    return TestClient(app, base_url="http://127.0.0.1:8000", client=(address, 1))


def sign_in(browser, password=PASSWORD, name="Ada"):
    return browser.post("/api/session", json={"name": name, "password": password})


def signed_in(app):
    browser = browser_at(app)
    assert sign_in(browser).status_code == 200
    return browser


def status(http):
    return http.get("/api/session").status_code


@slow_on_postgresql
def test_a_password_signs_in_however_the_name_and_accents_are_typed(app, api, project):
    link = api.post(f"/projects/{project}/invitations", {})
    account = {"token": token_in(link), "name": "Zoë  Park", "password": "crème brûlée 1"}
    assert browser_at(app).post("/api/invitations/accept", json=account).is_success
    answer = sign_in(browser_at(app), "cre\u0300me bru\u0302le\u0301e 1", " ZOE\u0308 park ")
    assert answer.json()["name"] == "Zoë Park"


@slow_on_postgresql
def test_a_wrong_password_an_unknown_name_and_no_password_look_alike(app, ada):
    browser = browser_at(app)
    answers = [sign_in(browser, "wrong", name) for name in ("Ada", "nobody", "admin")]
    answers.append(sign_in(browser, "", "admin"))
    assert len({(answer.status_code, answer.text) for answer in answers}) == 1
    assert answers[0].status_code == status(browser) == 401


@pytest.mark.parametrize("server", ["sqlite"], indirect=True)
def test_odd_sign_ins_are_refused_clearly(client):
    bodies = ["{}", '{"name": "a"}', '{"name": "a", "password": "b", "token": "c"}']
    bodies += [r'{"name": "a\u0000", "password": "b"}', r'{"name": "a", "password": "\ud800"}']
    json = {"Content-Type": "application/json"}
    for body in (*bodies, r'{"token": "\ud800"}'):
        assert client().post("/api/session", content=body, headers=json).status_code == 422, body
    assert sign_in(client(), "x" * 10_000).status_code == 413


@slow_on_postgresql
def test_the_database_holds_no_secret(server, app, ada):
    browser = signed_in(app)
    sign_in(browser_at(app), name=PASSWORD)
    secrets = [PASSWORD, ada.http.headers["authorization"].split()[1], *browser.cookies.values()]
    with server.database.read() as session:
        tables = (User.__table__, Credential.__table__, PasswordAttempts.__table__)
        stored = str([session.execute(select(table)).all() for table in tables])
    assert "$argon2id$" in stored
    assert not [secret for secret in secrets if secret in stored]


def test_processes_share_the_limit_and_guesses_sent_at_once_do_not_pass_it(
    server, app, other_process, ada
):
    with ThreadPoolExecutor(6) as pool:
        guesses = pool.map(lambda a: sign_in(browser_at(a), "wrong"), [app, other_process] * 6)
        assert sorted(guess.status_code for guess in guesses) == [401] * 5 + [429] * 7
    refused = sign_in(browser_at(other_process))
    assert refused.status_code == 429
    assert 800 < int(refused.headers["retry-after"]) <= 900
    assert sign_in(browser_at(app, "192.0.2.2")).status_code == 200

    with server.database.write() as session:
        session.execute(update(PasswordAttempts).values(expires_at=1))
    assert sign_in(browser_at(app)).status_code == 200


@slow_on_postgresql
def test_guesses_from_many_places_shut_out_neither_a_known_browser_nor_a_reset(
    app, api, project, ada, monkeypatch
):
    monkeypatch.setattr(attempts, "PER_NAME", 3)
    known, someone_elses = signed_in(app), browser_at(app)
    known.delete("/api/session")
    api.invite(project, "annotator", "Bo")
    sign_in(someone_elses, name="Bo")
    guesses = [sign_in(browser_at(app, f"192.0.2.{i}"), "wrong") for i in range(10, 14)]
    assert [guess.status_code for guess in guesses] == [401, 401, 401, 429]
    assert sign_in(someone_elses).status_code == 429
    assert sign_in(known).status_code == 200

    link, new = api.post(f"/users/{ada.user_id}/password-reset"), browser_at(app)
    new.post("/api/password-reset", json={"token": token_in(link), "password": NEW_PASSWORD})
    assert sign_in(new, NEW_PASSWORD).status_code == 200


@slow_on_postgresql
def test_one_address_cannot_try_every_name_and_success_costs_nothing(app, ada, monkeypatch):
    monkeypatch.setattr(attempts, "PER_ADDRESS", 2)
    assert {sign_in(browser_at(app)).status_code for _ in range(3)} == {200}
    assert [sign_in(browser_at(app), name=n).status_code for n in "abc"] == [401, 401, 429]


def test_few_hashes_run_at_once_and_a_crowd_is_turned_away(monkeypatch):
    running, release = [], threading.Event()

    class Stalled(PasswordHasher):
        def hash(self, password):
            running.append(password)
            release.wait(60)

    monkeypatch.setattr(hashing, "_hasher", Stalled())
    admitted = hashing.AT_ONCE + hashing.MAX_WAITING
    with ThreadPoolExecutor(admitted + 3) as pool:
        calls = [pool.submit(hashing.hash_password, "x") for _ in range(admitted + 3)]
        while sum(call.done() for call in calls) < 3 or len(running) < hashing.AT_ONCE:
            time.sleep(0.01)
        at_once = len(running)
        release.set()
    assert at_once == hashing.AT_ONCE
    assert sum(isinstance(c.exception(), attempts.TooManyAttemptsError) for c in calls) == 3


@slow_on_postgresql
def test_changing_a_password_takes_the_old_one_and_ends_other_sessions(app, ada):
    here, elsewhere = signed_in(app), signed_in(app)

    def change(**body):
        return here.put("/api/account/password", json=body).status_code

    assert change(password=NEW_PASSWORD) == change(current="no", password=NEW_PASSWORD) == 403
    assert change(current=PASSWORD, password="short") == 422
    assert change(current=PASSWORD, password="a" * 12) == 422
    assert change(current=PASSWORD, password=NEW_PASSWORD) == 200
    assert (status(here), status(elsewhere), status(ada.http)) == (200, 401, 200)
    assert sign_in(elsewhere).status_code == 401
    assert sign_in(elsewhere, NEW_PASSWORD).status_code == 200
    guesses = [change(current="no", password=PASSWORD) for _ in range(4)]
    assert guesses == [403, 403, 403, 429]


def test_only_the_newest_reset_link_works_and_only_once(app, api, ada, client):
    old_session, browser = signed_in(app), browser_at(app)
    first, second = (token_in(api.post(f"/users/{ada.user_id}/password-reset")) for _ in range(2))
    assert browser.post("/api/session", json={"token": second}).status_code == 401
    assert status(client(second)) == 401
    uses = [
        browser.post("/api/password-reset", json={"token": token, "password": NEW_PASSWORD})
        for token in (first, second, second)
    ]
    assert [use.status_code for use in uses] == [404, 200, 404]
    assert (status(browser), status(old_session)) == (200, 401)


def test_a_revoked_token_and_its_sessions_end_at_once_in_every_process(
    other_process, api, ada, member, project
):
    made = ada.post("/account/tokens", {"name": "<b>CI</b>", "days": 2})
    listed = ada.get("/account/tokens")[0]
    assert listed == {key: value for key, value in made.items() if key != "token"}
    assert listed["expires_at"] - listed["created_at"] == pytest.approx(2 * 86400, abs=5)
    script, browser = browser_at(other_process), browser_at(other_process)
    script.headers["Authorization"] = f"Bearer {made['token']}"
    browser.post("/api/session", json={"token": made["token"]})
    lead = member(project, "lead")
    assert lead.http.delete(f"/api/account/tokens/{made['id']}").status_code == 404
    assert status(script) == status(browser) == 200

    ada.call("DELETE", f"/account/tokens/{made['id']}")
    assert status(script) == status(browser) == 401
    [left] = api.get(f"/users/{ada.user_id}/tokens")
    api.call("DELETE", f"/users/{ada.user_id}/tokens/{left['id']}")
    assert status(ada.http) == 401


def test_a_session_does_not_outlast_the_token_that_opened_it(server, app, ada):
    made = ada.post("/account/tokens", {"name": "Brief", "days": 1})
    browser_at(app).post("/api/session", json={"token": made["token"]})
    with server.database.read() as session:
        opened = select(Credential.expires_at).where(Credential.opened_with == made["id"])
        assert set(session.scalars(opened)) == {made["expires_at"]}


@slow_on_postgresql
def test_disabling_ends_all_access_and_the_operator_can_undo_it(server, app, api, ada):
    browser = signed_in(app)
    api.patch(f"/users/{ada.user_id}", {"disabled": True})
    assert status(browser) == status(ada.http) == sign_in(browser).status_code == 401
    assert api.http.post(f"/api/users/{ada.user_id}/password-reset").status_code == 409

    with server.database.write() as session:
        token = recover_account(session, name="ada")
        with pytest.raises(NotFoundError, match="no account named 'eve'"):
            recover_account(session, name="eve")
    browser.post("/api/password-reset", json={"token": token, "password": NEW_PASSWORD})
    assert (status(browser), status(ada.http)) == (200, 401)


@slow_on_postgresql
def test_an_administrator_always_remains(api, colleague):
    for target in (api, colleague):
        for change in ({"disabled": True}, {"is_administrator": False}):
            answer = colleague.http.patch(f"/api/users/{target.user_id}", json=change)
            assert answer.status_code == 403
    api.patch(f"/users/{colleague.user_id}", {"is_administrator": False})
    assert colleague.http.get("/api/users").status_code == 403


@slow_on_postgresql
def test_a_tab_cannot_act_as_whoever_signed_in_after_it(api):
    def as_account(user_id):
        return api.http.get("/api/projects", headers={"Fuselabel-Account": str(user_id)})

    assert (as_account(api.user_id).status_code, as_account(99).status_code) == (200, 401)
