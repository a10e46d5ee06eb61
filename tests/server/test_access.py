import pytest
from sqlalchemy import update

from fuselabel.server.accounts.models import Credential, CredentialKind
from fuselabel.server.web import guard


def test_a_link_signs_in_and_signing_out_ends_the_session(client, issue):
    browser = client()
    response = browser.post("/api/session", json={"token": issue(CredentialKind.SIGN_IN_LINK)})
    for cookie in response.headers.get_list("set-cookie"):
        assert {"httponly", "samesite=strict"} <= set(cookie.lower().split("; "))
    assert browser.get("/api/session").json()["name"] == "admin"

    copy = client()
    copy.cookies.update(browser.cookies)
    assert browser.delete("/api/session").status_code == 204
    assert copy.get("/api/session").status_code == 401


def test_an_expired_link_is_refused(server, client, issue):
    link = issue(CredentialKind.SIGN_IN_LINK)
    with server.database.write() as session:
        session.execute(update(Credential).values(expires_at=1))
    assert client().post("/api/session", json={"token": link}).status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:9999"},
        {"Origin": "null"},
        {"Host": "rebound.example:8000"},
        {"Host": "127.0.0.1:port"},
    ],
)
def test_other_sites_are_refused_even_with_a_token(api, headers):
    assert api.http.post("/api/projects", json={"name": "x"}, headers=headers).status_code == 403
    assert api.get("/projects")["items"] == []


def test_every_answer_carries_the_content_security_policy(api, client):
    for response in (api.http.get("/api/projects"), client().get("/api/x"), client().get("/")):
        assert response.headers["content-security-policy"].startswith("default-src 'self'")
        assert response.headers["x-content-type-options"] == "nosniff"


def test_a_body_past_the_limit_is_refused_with_or_without_a_length(api, monkeypatch):
    monkeypatch.setattr(guard, "MAX_JSON_BYTES", 1000)
    for content in (b" " * 1001, iter([b" " * 600] * 2)):
        response = api.http.post("/api/projects", content=content)
        assert response.status_code == 413
        assert "limit" in response.json()["detail"]


@pytest.mark.parametrize("spec", ["ultralytics:best.pt", "python:os:getcwd", "hf:/etc", "onnx:a"])
def test_models_that_run_code_or_read_files_cannot_be_added_over_http(api, project, spec):
    detector = {"kind": "model", "spec": spec}
    created = api.http.post("/api/projects", json={"name": "x", "detectors": [detector]})
    added = api.http.post(f"/api/projects/{project}/detectors", json=detector)
    assert (created.status_code, added.status_code) == (403, 403)
