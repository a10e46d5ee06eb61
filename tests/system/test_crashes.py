"""kill -9 of everything, while people save and detectors run."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import pytest

from tests.support.api import drawn
from tests.support.live import LiveServer
from tests.support.services import PostgreSQL, Redis, wait_for
from tests.support.squares import SQUARES, square_box, write_squares

FRAMES = 120


def save_until_cut_off(api, acknowledged):
    with suppress(httpx.TransportError):
        while True:
            if (task := api.next(1)) is None:
                time.sleep(0.02)
                continue
            objects = [drawn("square", [1, 1, 9, 9])]
            api.submit(task, objects)
            acknowledged[task["frame"]["id"]] = objects[0]["id"]


@pytest.mark.parametrize("stack", ["embedded", "postgresql and celery"])
def test_no_acknowledged_save_is_lost_and_jobs_resume(tmp_path, stack):
    photos = write_squares(tmp_path / "photos", range(FRAMES))
    with ExitStack() as running:
        services, settings = [], {}
        if stack != "embedded":
            database, broker = services = [PostgreSQL(), Redis()]
            running.callback(database.stop)
            running.callback(broker.kill)
            settings = {"database_url": database.new_database(), "broker_url": broker.url}
        server = LiveServer(tmp_path, photos, "--detector", SQUARES, **settings)
        api = running.enter_context(server).api
        acknowledged = {}
        api.post("/projects/1/detection/pause")
        server.process.wait_for_output(f"{FRAMES} added")
        with ThreadPoolExecutor(3) as pool:
            savers = [pool.submit(save_until_cut_off, api, acknowledged) for _ in range(3)]
            try:
                api.post("/projects/1/detection/resume")
                wait_for(lambda: len(acknowledged) >= 15, "some saves")
                assert api.progress(1)["detection"]["queued"] > 0
            finally:
                server.kill()
        assert [saver.result() for saver in savers] == [None] * 3
        for service in services:
            service.kill()
        for service in services:
            service.start()
        server.start()

        def finished():
            progress = api.progress(1)
            return not (progress["detection"]["queued"] or progress["learning"]) and progress

        progress = wait_for(finished, "the jobs to finish")
        assert (progress["frames"]["total"], progress["frames"]["detecting"]) == (FRAMES, 0)
        assert (progress["detection"]["failed"], progress["errors"]) == (0, [])
        for frame_id, object_id in acknowledged.items():
            assert [entry["id"] for entry in api.open(frame_id)["objects"]] == [object_id]
        assert api.insights(1)["frames"] == progress["frames"]["done"] >= len(acknowledged)
        assert all(frame["object_count"] is not None for frame in api.frames(1))
        last = api.open(api.frames(1)[-1]["id"])
        [proposed] = last["objects"] + last["candidates"]
        assert [source["box"] for source in proposed["sources"]] == [square_box(FRAMES - 1)]
