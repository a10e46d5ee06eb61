import pytest

from tests.support.services import PostgreSQL, Redis


@pytest.fixture(scope="session")
def postgresql():
    server = PostgreSQL()
    yield server
    server.stop()


@pytest.fixture
def redis():
    server = Redis()
    yield server
    server.kill()
