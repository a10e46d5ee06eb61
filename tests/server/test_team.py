from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from fuselabel.server.team.models import Invitation
from tests.server.databases import slow_on_postgresql
from tests.support.api import PASSWORD, token_in

pytestmark = pytest.mark.usefixtures("cheap_hashes")


def invite(inviter, project, role="annotator"):
    return inviter.post(f"/projects/{project}/invitations", {"role": role})


def accept(browser, link, name="Ada", **more):
    body = {"token": token_in(link), "name": name, "password": PASSWORD, **more}
    return browser.post("/api/invitations/accept", json=body)


def join(person, link):
    return person.http.post("/api/invitations/join", json={"token": token_in(link)})


def roles(api, project):
    return {entry["name"]: entry["role"] for entry in api.get(f"/projects/{project}/members")}


def set_role(person, project, target, role):
    path = f"/api/projects/{project}/members/{target.user_id}"
    return person.http.put(path, json={"role": role}).status_code


def test_an_invitation_makes_one_account_with_its_role_and_no_more(api, project, client):
    api.create_project(name="Not theirs")
    link, browser = invite(api, project, "reviewer"), client()
    assert link["url"].startswith("http://127.0.0.1:8000/join#token=")
    offer = browser.post("/api/invitations/preview", json={"token": token_in(link)}).json()
    assert (offer["project"], offer["role"], offer["invited_by"]) == ("Test", "reviewer", "admin")
    for more in ({"role": "lead"}, {"is_administrator": True}, {"name": "ad\u200bmin"}):
        assert accept(browser, link, **more).status_code == 422

    assert accept(browser, link).json()["is_administrator"] is False
    listed = browser.get("/api/projects").json()["items"]
    assert [(entry["id"], entry["role"]) for entry in listed] == [(project, "reviewer")]
    assert browser.get(f"/api/projects/{project}").json()["role"] == "reviewer"
    assert api.project(project)["role"] == "lead"
    assert api.get(f"/projects/{project}/invitations") == []


def test_of_people_who_open_one_link_at_once_one_gets_in(api, project, client):
    link = invite(api, project)
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda name: accept(client(), link, name).status_code, "abcd")
        assert sorted(answers) == [200, 404, 404, 404]
    assert len(api.get("/users")["items"]) == 2


@slow_on_postgresql
def test_an_expired_or_withdrawn_invitation_opens_nothing(server, api, project, client, member):
    withdrawn, expired = invite(api, project), invite(api, project)
    other = api.create_project()
    elsewhere = f"/api/projects/{other}/invitations/{withdrawn['id']}"
    assert member(other, "lead").http.delete(elsewhere).status_code == 404
    api.call("DELETE", f"/projects/{project}/invitations/{withdrawn['id']}")
    assert accept(client(), withdrawn).status_code == 404
    with server.database.write() as session:
        session.execute(update(Invitation).values(expires_at=1))
    assert accept(client(), expired).status_code == 404


@pytest.mark.parametrize("name", ["admin", "\N{FULLWIDTH LATIN SMALL LETTER A}DMIN"])
@slow_on_postgresql
def test_an_invitation_cannot_take_over_an_existing_name(project, member, client, name):
    link, browser = invite(member(project, "lead"), project), client()
    assert accept(browser, link, name).status_code == 409
    assert not browser.cookies
    assert (
        browser.post("/api/session", json={"name": name, "password": PASSWORD}).status_code == 401
    )
    assert accept(browser, link, "Ada").status_code == 200


@slow_on_postgresql
def test_an_existing_account_joins_and_is_never_lowered(api, project, person):
    ada = person("Ada")
    for role in ("reviewer", "annotator"):
        assert join(ada, invite(api, project, role)).status_code == 200
    assert roles(api, project) == {"Ada": "reviewer"}
    join(ada, api.post("/administrator-invitations", {}))
    assert ada.get("/session")["is_administrator"]


@pytest.mark.parametrize("loss", ["demoted", "removed", "disabled"])
@slow_on_postgresql
def test_a_former_lead_cannot_return_through_a_link_of_their_own(
    api, project, member, client, loss
):
    lead = member(project, "lead")
    link = invite(lead, project, "lead")
    if loss == "demoted":
        set_role(api, project, lead, "annotator")
    elif loss == "removed":
        api.call("DELETE", f"/projects/{project}/members/{lead.user_id}")
    else:
        api.patch(f"/users/{lead.user_id}", {"disabled": True})
    assert not join(lead, link).is_success
    assert accept(client(), link).status_code == 404


def test_a_former_administrators_links_end_too(api, project, colleague):
    links = [colleague.post("/administrator-invitations", {}), invite(colleague, project, "lead")]
    api.patch(f"/users/{colleague.user_id}", {"is_administrator": False})
    assert [join(colleague, link).status_code for link in links] == [404, 404]


@slow_on_postgresql
def test_a_lead_changes_only_the_other_members_of_their_project(api, project, member, person):
    lead, ada = member(project, "lead", "Lee"), member(project, "annotator", "Ada")
    outsider = person("Otto")
    assert set_role(ada, project, ada, "lead") == set_role(lead, project, lead, "reviewer") == 403
    assert set_role(lead, project, outsider, "lead") == set_role(lead, project, api, "lead") == 404
    assert ada.http.get(f"/api/projects/{project}/insights").status_code == 403
    assert set_role(lead, project, ada, "reviewer") == 204
    assert ada.http.get(f"/api/projects/{project}/insights").status_code == 200
    assert set_role(api, project, outsider, "annotator") == 204
    assert roles(ada, project) == {"Ada": "reviewer", "Lee": "lead", "Otto": "annotator"}


def test_two_leads_cannot_remove_each_other_at_once(api, project, member):
    leads = [member(project, "lead") for _ in range(2)]

    def remove(lead, other):
        return lead.http.delete(f"/api/projects/{project}/members/{other.user_id}")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(remove, leads, leads[::-1]))
    assert list(roles(api, project).values()) == ["lead"]


@pytest.mark.parametrize("loss", ["removed", "disabled"])
def test_whoever_leaves_frees_their_frames_and_their_labels_stay(api, project, member, loss):
    _, leased, assigned = api.add_frames(project, [{}, {}, {}])
    ada, bo = member(project, "annotator"), member(project, "annotator")
    ada.submit(ada.next(project))
    ada.next(project)
    api.post(f"/projects/{project}/assignments", {"user_id": ada.user_id, "frame_ids": [assigned]})
    assert bo.next(project) is None

    if loss == "removed":
        api.call("DELETE", f"/projects/{project}/members/{ada.user_id}")
    else:
        api.patch(f"/users/{ada.user_id}", {"disabled": True})
    assert not ada.http.post(f"/api/frames/{leased}/heartbeat").is_success
    assert [bo.next(project)["frame"]["id"] for _ in range(2)] == [leased, assigned]
    assert len(api.export(project)["images"]) == 1


@slow_on_postgresql
def test_guidelines_are_kept_as_typed(api, project, member):
    path = f"/projects/{project}"
    member(project, "lead").patch(path, {"guidelines": "<b>Cars</b>\r\n\t- whole\n"})
    api.patch(path, {"name": "Renamed"})
    assert member(project, "annotator").project(project)["guidelines"] == "<b>Cars</b>\n\t- whole"
    for bad in ("a\0", "x" * 20_001):
        assert api.http.patch(f"/api{path}", json={"guidelines": bad}).status_code == 422
    assert api.patch(path, {"guidelines": ""})["guidelines"] == ""
