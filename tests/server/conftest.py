"""The server in this process, on each database. Jobs run when a test says so."""

import shutil
from itertools import count

import pytest
from argon2 import PasswordHasher, profiles
from fastapi.testclient import TestClient
from sqlalchemy import update

from fuselabel.server.accounts import hashing
from fuselabel.server.accounts.models import CredentialKind, User
from fuselabel.server.accounts.service import issue_secret
from fuselabel.server.app import create_app
from fuselabel.server.context import Server
from fuselabel.server.jobs.models import Job, JobState
from fuselabel.server.settings import Settings
from fuselabel.server.team.models import Member
from fuselabel_workers.fusion_worker import FusionWorker
from fuselabel_workers.model_worker import ModelWorker
from fuselabel_workers.server_link import ServerLink
from tests.support.api import Api


@pytest.fixture(params=["sqlite", "postgresql"])
def server(request, tmp_path):
    url = None
    if request.param == "postgresql":
        url = request.getfixturevalue("postgresql").new_database()
    settings = Settings(data_dir=tmp_path / "data", database_url=url, broker_url=None)
    server = Server.open(settings)
    yield server
    server.database.close()
    shutil.rmtree(settings.data_dir)


@pytest.fixture
def app(server):
    return create_app(server)


@pytest.fixture
def client(app):
    """Makes HTTP clients, with or without a token."""

    def make(token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return TestClient(app, base_url="http://127.0.0.1:8000", headers=headers)

    return make


@pytest.fixture
def issue(server):
    def issue(kind=CredentialKind.API_TOKEN, user_id=server.administrator_id):
        with server.database.write() as session:
            return issue_secret(session, user_id=user_id, kind=kind)

    return issue


@pytest.fixture
def api(server, client, issue):
    with client(issue()) as http:
        yield Api(http, user_id=server.administrator_id)


@pytest.fixture
def person(server, client, issue):
    """Makes accounts, with no password and in no project."""

    def make(name, is_administrator=False):
        with server.database.write() as session:
            session.add(user := User(name=name, is_administrator=is_administrator))
        return Api(client(issue(user_id=user.id)), user_id=user.id)

    return make


@pytest.fixture
def member(server, person):
    """Makes accounts with a role in a project."""
    numbers = count(1)

    def make(project, role, name=None):
        new = person(name or f"{role} {next(numbers)}")
        with server.database.write() as session:
            session.add(Member(project_id=project, user_id=new.user_id, role=role))
        return new

    return make


@pytest.fixture
def colleague(person):
    return person("colleague", is_administrator=True)


@pytest.fixture
def cheap_hashes(monkeypatch):
    monkeypatch.setattr(hashing, "_hasher", PasswordHasher.from_parameters(profiles.CHEAPEST))


@pytest.fixture
def project(api):
    return api.create_project()


@pytest.fixture
def make_due(server):
    """Skip every wait: retries, delays, and the leases of workers that have gone silent."""

    def make_due(*conditions):
        with server.database.write() as session:
            session.execute(update(Job).where(*conditions).values(due_at=0))

    return make_due


@pytest.fixture
def run_fusion_jobs(server, make_due):
    def run():
        make_due(Job.state == JobState.QUEUED)
        FusionWorker(server.database).work(seconds=120)

    return run


@pytest.fixture
def model_worker(server, client):
    return ModelWorker(ServerLink(client(server.worker_token)))
