"""From a folder to vectors, through real processes and a trained model."""

import numpy as np
import pytest
from PIL import Image
from skimage import data

from fuselabel.server.database.connection import Database
from fuselabel.server.embeddings.pool import load_pool
from fuselabel.server.settings import Settings
from tests.support.live import LiveServer
from tests.support.services import wait_for
from tests.support.squares import SQUARES


@pytest.mark.slow
def test_dinov2_puts_two_views_of_one_thing_together(tmp_path):
    photos = tmp_path / "photos"
    photos.mkdir()
    subjects = [data.chelsea(), data.coffee(), data.astronaut(), data.rocket()]
    for number, image in enumerate(subjects):
        for name, view in (("a", image), ("b", image[40:, :40:-1])):
            Image.fromarray(view).save(photos / f"{number}{name}.jpg")

    with LiveServer(tmp_path, photos, "--detector", SQUARES) as server:
        assert server.run("embedder", "hf:facebook/dinov2-small").returncode == 0
        wait_for(lambda: server.api.get("/projects/1/embedder")["photos"] == 8, "vectors", 500)
        assert "no text tower" in server.api.get("/projects/1/embedder")["no_text_reason"]
        assert "--discard" in server.run("embedder", "timm:resnet18.a1_in1k").stderr

    database = Database(Settings(data_dir=server.data, database_url=None).database)
    with database.snapshot() as session:
        vectors = load_pool(session, project_id=1).vectors
    database.close()
    nearest = (vectors @ vectors.T - 2 * np.eye(8)).argmax(axis=1)
    assert nearest.tolist() == [1, 0, 3, 2, 5, 4, 7, 6]
