import os

import pytest

from fuselabel import telemetry
from tests.support.services import PostgreSQL, Redis

# Before any test module imports a model library.
telemetry.turn_off()
# Its weights are 600 MB; the tests that embed choose a small model.
os.environ["FUSELABEL_DEFAULT_EMBEDDER"] = "false"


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
