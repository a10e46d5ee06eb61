"""The embedder's jobs, with the real worker loop and a scripted model."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sqlalchemy import select, text

from fuselabel import worker_protocol as protocol
from fuselabel.embedder_specs import DEFAULT_EMBEDDER
from fuselabel.errors import ConflictError, InputError
from fuselabel.server.detectors.scheduling import FRAMES_AHEAD
from fuselabel.server.embeddings.choosing import lock_embedder
from fuselabel.server.embeddings.pool import cached_pool, load_pool, pool_stamp
from fuselabel.server.embeddings.texts import embed_texts
from fuselabel.server.jobs import queue
from fuselabel.server.jobs.dispatcher import dispatch
from fuselabel.server.jobs.models import Job
from fuselabel.server.projects.schemas import NewProject
from fuselabel.server.projects.service import create_project
from fuselabel_workers import model_loading
from fuselabel_workers.detectors import LoadError
from fuselabel_workers.embedders import Embedder, jobs
from tests.scans.support import camera, flat_ground
from tests.server.test_detection import Scripted
from tests.support.api import image_bytes
from tests.support.services import wait_for

INKS = {"red": [1, 0, 0], "lime": [0, 1, 0], "blue": [0, 0, 1]}
only_sqlite = pytest.mark.parametrize("server", ["sqlite"], indirect=True)


class Colours(Embedder):
    """A photo's vector is its mean colour, so black has none."""

    version, dimensions, size, batch_size = "1", 3, (8, 8), 4

    def __init__(self):
        self.images, self.texts, self.fails_on_white = 0, [], False

    def embed_images(self, images):
        if self.fails_on_white and any(image.min() == 255 for image in images):
            raise RuntimeError("too bright")
        self.images += len(images)
        return np.mean(images, axis=(1, 2))

    def embed_texts(self, texts):
        self.texts += texts
        return np.array([INKS[ink] for ink in texts]) * 7


@pytest.fixture
def hub(monkeypatch):
    models = {"hf:test/a": Colours(), "hf:test/b": Colours()}

    def load(spec):
        if spec not in models:
            raise LoadError("not on the hub")
        return models[spec]

    monkeypatch.setattr(jobs, "load_embedder", load)
    monkeypatch.setattr(jobs, "downloader", lambda spec: lambda: None)
    return models


@pytest.fixture
def work(model_worker, hub):
    return lambda: model_worker.work(seconds=60)


@pytest.fixture
def project(api):
    project = api.create_project()
    choose(api, project, "hf:test/a")
    return project


@pytest.fixture
def pool(server):
    def read(project):
        with server.database.snapshot() as session:
            cached, fresh = (f(session, project_id=project) for f in (cached_pool, load_pool))
            assert cached.stamp == fresh.stamp == pool_stamp(session, project_id=project)
        assert cached.media_ids == fresh.media_ids
        assert np.array_equal(cached.vectors, fresh.vectors)
        return cached

    return read


def choose(api, project, spec):
    return api.call("PUT", f"/projects/{project}/embedder", {"spec": spec})


def status(api, project, *fields):
    answer = api.get(f"/projects/{project}/embedder")
    return tuple(answer[field] for field in fields)


def photo(api, ink):
    return api.upload(image_bytes((32, 24), ink, "PNG"))


def add(api, project, *inks):
    return [api.add_frames(project, [None], photo(api, ink)) for ink in inks][-1]


def test_each_photo_is_embedded_once_and_later_frames_join_the_pool(api, project, hub, work, pool):
    add(api, project, "red", "red", "blue")
    assert status(api, project, "state", "stalled") == ("loading", True)
    work()
    first = pool(project)
    assert first.vectors.tolist() == [INKS["red"], INKS["red"], INKS["blue"]]
    add(api, project, "blue")
    assert len(pool(project)) == 4
    frame_ids = add(api, project, "lime")
    assert status(api, project, "state", "frames_waiting") == ("running", 1)
    work()
    grown = pool(project)
    assert (grown.frame_ids.tolist(), grown.vectors[-1].tolist()) == (frame_ids, INKS["lime"])
    assert (grown.space, hub["hf:test/a"].images) == (first.space, 3)
    assert status(api, project, "state", "photos", "frames") == ("ready", 3, 5)


def test_bad_photos_fail_alone_and_can_be_retried(api, project, hub, work, make_due, pool):
    hub["hf:test/a"].fails_on_white = True
    add(api, project, "red", "white", "black", "blue")
    for _ in range(queue.MAX_ATTEMPTS):
        work()
        make_due()
    state, failures = status(api, project, "state", "failures")
    errors = {failure["frame"]: failure["error"] for failure in failures}
    assert (state, errors["1.jpg"], len(pool(project))) == ("ready", "RuntimeError: too bright", 2)
    assert "all zeros" in errors["2.jpg"]
    assert (api.frames(project, failed=True), api.progress(project)["errors"]) == ([], [])
    api.post(f"/projects/{project}/detection/retry")
    assert status(api, project, "frames_failed") == (2,)
    hub["hf:test/a"].fails_on_white = False
    choose(api, project, "hf:test/a")
    work()
    assert len(pool(project)) == 3


@only_sqlite
def test_every_camera_of_a_lidar_frame_is_embedded(api, work, pool):
    project = api.create_project(kind="lidar")
    choose(api, project, "hf:test/a")
    work()
    scan = api.upload(flat_ground(), "scan.bin")
    cameras = [camera(ink, photo(api, ink)) for ink in ("blue", "red")]
    frames = [{"name": "bare", "media": scan}, {"name": "seen", "media": scan, "cameras": cameras}]
    assert api.push(project, frames)["errors"] == []
    work()
    embedded = pool(project)
    assert (embedded.cameras.tolist(), len(set(embedded.frame_ids))) == ([0, 1], 1)
    assert embedded.vectors.tolist() == [INKS["blue"], INKS["red"]]


@only_sqlite
def test_a_model_that_cannot_load_gives_its_cause_and_alternatives(api, server, project, work):
    choose(api, project, "hf:test/absent")
    work()
    state, error, suggestions = status(api, project, "state", "error", "suggestions")
    assert (state, error) == ("unavailable", "not on the hub")
    assert "hf:facebook/dinov2-small" in [suggestion["spec"] for suggestion in suggestions]
    with pytest.raises(ConflictError, match="not on the hub"):
        embed_texts(server.database, project_id=project, texts=["red"])


def test_vectors_of_two_models_never_mix(api, project, hub, work, model_worker, pool):
    add(api, project, "red")
    work()
    before = pool(project).space
    add(api, project, "blue")
    [slow] = model_worker.link.claim(1).frames
    choose(api, project, "hf:test/b")
    late = {slow.media_ids[0]: np.ones(3, "<f4").tobytes()}
    model_worker.link.report_frames([protocol.PhotoReport(slow.job_id, late, None)])
    assert len(pool(project)) == 0
    work()
    assert (hub["hf:test/b"].images, pool(project).space != before) == (2, True)

    hub["hf:test/b"].version = "2"
    add(api, project, "lime")
    work()
    assert len(pool(project)) == 2
    choose(api, project, "hf:test/b")
    work()
    assert (hub["hf:test/b"].images, len(pool(project))) == (5, 3)


def test_texts_go_first_and_are_embedded_once(api, server, project, hub, work, model_worker):
    def ask(*texts, wait=0):
        return embed_texts(server.database, project_id=project, texts=texts, wait_seconds=wait)

    work()
    add(api, project, "red")
    assert ask(" blue\n", "red") is None
    urgent = model_worker.link.claim(1)
    model_worker.link.report("texts", urgent.job_id, jobs.run_texts(urgent))
    assert ask("red", "blue", "red").tolist() == [INKS["red"], INKS["blue"], INKS["red"]]
    assert sorted(hub["hf:test/a"].texts) == ["blue", "red"]
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(ask, "lime", wait=60)
        wait_for(lambda: work() or waiting.done(), "the answer")
    assert waiting.result().tolist() == [INKS["lime"]]
    for _ in range(2):
        assert ask("mauve") is None
        work()
        with pytest.raises(ConflictError, match="KeyError"):
            ask("mauve")
    with pytest.raises(InputError, match="from 1 to 500"):
        ask(" ")


@only_sqlite
def test_a_model_without_a_text_tower_says_so(api, server, project, hub, work):
    hub["hf:test/a"].no_text_reason = "It has no text tower."
    work()
    assert status(api, project, "no_text_reason") == ("It has no text tower.",)
    with pytest.raises(ConflictError, match="no text tower"):
        embed_texts(server.database, project_id=project, texts=["red"])


@only_sqlite
def test_embedding_waits_for_the_next_frames_only(api, work, model_worker, monkeypatch):
    monkeypatch.setattr(model_loading, "load_detector", lambda *_: Scripted())
    project = api.create_project(["couch"], [{"kind": "model", "spec": "hf:test/a"}])
    choose(api, project, "hf:test/a")
    work()
    api.add_frames(project, [None] * (FRAMES_AHEAD + 4))
    claims = [model_worker.link.claim(FRAMES_AHEAD, frames_to_embed=100) for _ in range(3)]
    assert [(type(claim), len(claim.frames)) for claim in claims] == [
        (protocol.DetectWork, FRAMES_AHEAD),
        (protocol.EmbedWork, FRAMES_AHEAD + 4),
        (protocol.DetectWork, 4),
    ]


@only_sqlite
def test_frames_are_detected_while_the_weights_download(api, work, monkeypatch):
    def download():
        wait_for(lambda: api.progress(project)["detection"]["queued"] == 0, "detection", 30)

    monkeypatch.setattr(model_loading, "load_detector", lambda *_: Scripted())
    monkeypatch.setattr(jobs, "downloader", lambda spec: download)
    project = api.create_project(["couch"], [{"kind": "model", "spec": "hf:test/a"}])
    api.add_frames(project, [None] * (FRAMES_AHEAD + 1))
    choose(api, project, "hf:test/a")
    work()
    assert status(api, project, "state", "photos") == ("ready", 1)


def test_embedding_pauses_and_outlasts_a_worker(api, server, project, work, model_worker, make_due):
    work()
    api.post(f"/projects/{project}/embedder/pause")
    add(api, project, "red", "blue")
    work()
    assert status(api, project, "state", "photos") == ("paused", 0)
    api.post(f"/projects/{project}/embedder/resume")
    for _ in range(queue.MAX_ATTEMPTS):
        model_worker.link.claim(1)
        make_due()
    dispatch(server.database, lambda _: None)
    work()
    assert status(api, project, "photos", "frames_failed") == (1, 1)
    api.call("DELETE", f"/projects/{project}/embedder")
    assert status(api, project, "state", "photos", "frames_failed") == ("off", 0, 0)


@only_sqlite
def test_the_default_embedder_waits_for_a_photo(api, server):
    def create(**fields):
        with server.database.write() as session:
            new = NewProject(name="x", **fields)
            return create_project(session, new=new, default_bank=True, default_embedder=True)

    photos, scans, bare = create(), create(kind="lidar"), create(detectors=[])
    api.add_frames(scans, [None], api.upload(flat_ground(), "scan.bin"))
    for project in (photos, bare):
        add(api, project, "red")
    assert status(api, photos, "state", "spec") == ("loading", DEFAULT_EMBEDDER)
    assert status(api, scans, "state") == status(api, bare, "state") == ("off",)


@only_sqlite
def test_specs_over_http_name_no_files(api, project):
    def answer(spec):
        return api.http.put(f"/api/projects/{project}/embedder", json={"spec": spec}).status_code

    paths = ["hf:./model", "hf:/srv/model", "timm:../x", "timm:local-dir:x", "open_clip:RN50=w.pt"]
    assert {answer(spec) for spec in paths} == {403}
    assert {answer(spec) for spec in ("python:a:B", "open_clip:RN50", "hf:")} == {422}
    assert choose(api, project, " HF: https://huggingface.co/a/b ")["spec"] == "hf:a/b"


@pytest.mark.parametrize("server", ["postgresql"], indirect=True)
def test_a_project_can_be_deleted_while_a_report_is_stored(api, server, project, work):
    work()
    add(api, project, "red")
    blocked = text("SELECT count(*) FROM pg_locks WHERE NOT granted")
    with ThreadPoolExecutor(1) as thread, server.database.write() as reporting:
        lock_embedder(reporting, project_id=project)
        deleting = thread.submit(api.call, "DELETE", f"/projects/{project}")
        wait_for(lambda: reporting.scalar(blocked), "the deletion to wait")
        queue.finish(reporting, jobs=reporting.scalars(select(Job).filter_by(kind="embed")).all())
    assert deleting.result() is None


def test_vectors_can_be_pushed(api, project, pool):
    def push(*vectors):
        body = {"vectors": [{"media": media, "vector": vector} for media, vector in vectors]}
        return api.http.post(f"/api/projects/{project}/embeddings", json=body)

    red, blue = photo(api, "red"), photo(api, "blue")
    assert push((red, [1, 0])).status_code == 409
    choose(api, project, "external")
    assert push((red, [3e300, 4e300])).is_success
    add(api, project, "red", "blue")
    assert pool(project).vectors == pytest.approx(np.array([[0.6, 0.8]]), abs=1e-3)
    for bad in ((blue, [1, 2, 3]), (blue, [0, 0]), ("0" * 64, [1, 0])):
        assert "vectors.1" in push((red, [0, 1]), bad).text
    assert pool(project).vectors[0, 0] > 0.5
    assert push((red, [0, 1]), (blue, [-2, 0])).is_success
    assert pool(project).vectors.tolist() == [[0, 1], [-1, 0]]
