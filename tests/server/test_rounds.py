import csv
import io

import pytest
from sqlalchemy import update

from fuselabel import selection
from fuselabel.server.jobs.models import Job, JobKind, JobState
from tests.server.selecting import Rounds, add_pool, blobs
from tests.support.api import detection, unanimous

CAR, TRUCK = detection("car", [10, 10, 90, 90]), detection("truck", [200, 200, 400, 400])


@pytest.fixture
def rounds(api, project, run_fusion_jobs):
    return Rounds(api, project, run_fusion_jobs)


def test_a_round_changes_the_queue_only_while_it_is_applied(api, project, rounds):
    api.add_frames(project, [{}] * 30)
    entry = rounds.preview(percent=20, seed=3)
    picks = rounds.names(entry)
    assert (entry["state"], entry["frames"], entry["outcome"]["used"]) == ("preview", 6, [])
    assert "random" in entry["outcome"]["notes"][0]
    assert rounds.names(rounds.preview(count=6, seed=3)) == picks
    assert rounds.names(rounds.preview(count=6, seed=4)) != picks

    rounds.act(entry, "apply")
    assert rounds.act(entry, "apply")["frames"] == 6
    assert rounds.label_next(2) == picks[:2]
    assert api.http.delete(f"/api{rounds.path}/1").status_code == 409
    assert "every frame" in rounds.refusal(409, "/2/apply")
    assert not set(rounds.names(rounds.preview(count=100, strategy="random"))) & set(picks)
    assert "Only 24 of the 100" in rounds.get(4)["outcome"]["notes"][0]

    assert rounds.act(entry, "withdraw")["submitted"] == 2
    in_order_pushed = [f"{n}.jpg" for n in range(30) if f"{n}.jpg" not in picks[:2]]
    assert rounds.label_next(3) == in_order_pushed[:3]
    api.call("DELETE", f"{rounds.path}/1")
    assert [entry["number"] for entry in api.get(rounds.path)] == [4, 3, 2]
    api.call("DELETE", f"/projects/{project}")


def test_rounds_queue_up_behind_each_other_and_share_no_frame(api, project, rounds):
    api.add_frames(project, [{}] * 6)
    everything = rounds.preview(percent=100, strategy="random")
    rounds.queue(["4.jpg", "2.jpg"])
    urgent = rounds.queue(["5.jpg", "2.jpg", "3.jpg"], first=True)
    assert (urgent["frames"], urgent["outcome"]["notes"][0][-3:]) == (2, " 1.")
    applied = rounds.act(everything, "apply")
    assert "4 frames" in applied["outcome"]["notes"][0]
    assert "No frame is left" in rounds.refusal(409, count=1)
    assert rounds.label_next(6) == ["5.jpg", "3.jpg", "4.jpg", "2.jpg", *rounds.names(applied)]

    api.add_frames(project, [{}])
    assert rounds.names(rounds.preview(count=5)) == ["6.jpg"]


def test_the_default_finds_rare_classes_and_shows_the_balance(api, project, rounds):
    api.add_frames(project, [unanimous(CAR, *[TRUCK] * (n % 10 == 7)) for n in range(30)])
    entry = rounds.preview(count=3)
    assert sorted(rounds.names(entry)) == ["17.jpg", "27.jpg", "7.jpg"]
    assert "rare classes" in entry["outcome"]["used"]
    rounds.act(entry, "apply")
    rounds.label_next(1)
    assert rounds.balance(entry) == [
        {"class_id": 0, "picked": 3, "random": 3, "labelled": 1},
        {"class_id": 2, "picked": 3, "random": 0.3, "labelled": 1},
    ]
    assert rounds.balance(rounds.queue(["0.jpg"]))[0]["picked"] == 1


def test_open_world_brings_the_scenes_of_lone_images(server, api, project, rounds):
    def in_scenes(row):
        return {"scene": f"scene-{row // 4:04}", "index": 3 - row % 4}

    add_pool(server, api, project, blobs([10, 1, 11, 2]), fields=in_scenes)
    entry = rounds.preview(strategy="open-world", unit="scenes", percent=30)
    assert (entry["frames"], entry["scenes"], entry["settings"]["threshold"]) == (8, 2, None)
    assert rounds.export(entry).text == "scene-0002\nscene-0005\n"
    assert [pick["name"] for pick in rounds.picks(entry, covers=True)] == ["10", "22"]

    threshold = entry["outcome"]["threshold"]
    api.post(f"/projects/{project}/map", {})
    rounds.run_jobs()
    again = rounds.preview(strategy="open-world", unit="scenes", count=2, threshold=threshold)
    assert rounds.names(again) == rounds.names(entry)
    rounds.act(entry, "apply")
    assert rounds.label_next(8) == ["11", "10", "9", "8", "23", "22", "21", "20"]
    api.add_frames(project, [{}] * 9)
    assert rounds.preview(unit="scenes", percent=50)["frames"] == 12
    assert rounds.queue(["1", "24.jpg"], unit="scenes")["frames"] == 5


def test_a_scene_is_judged_by_the_frames_that_it_would_bring(server, api, project, rounds):
    def fields(row):
        trucks = [TRUCK] * (row in (0, 1, 2, 9))
        return {"scene": f"s{row // 4}", "detections": unanimous(CAR, *trucks)}

    add_pool(server, api, project, blobs([1, 1, 1, 11, 2]), fields=fields)
    rounds.label_next(3)
    assert rounds.export(rounds.preview(unit="scenes", count=1)).text == "s2\n"
    lonely = rounds.preview(unit="scenes", count=1, strategy="open-world", threshold=0.5)
    assert rounds.export(lonely).text == "s3\n"


def test_lists_keep_names_exact_and_as_text_in_a_spreadsheet(api, project, rounds):
    names = ["=1+1", "000123", "-a.jpg", 'é, "b".jpg', "2011-09-26"]
    api.push(project, [{"name": name, "media": api.upload()} for name in names])
    entry = rounds.queue(names)
    assert rounds.export(entry).text.splitlines() == names
    assert rounds.export(entry, format="json").json()["frames"] == names
    table = rounds.export(entry, format="csv").content.decode("utf-8-sig")
    cells = [row["frame"] for row in csv.DictReader(io.StringIO(table))]
    assert cells == ["'=1+1", "'000123", "'-a.jpg", 'é, "b".jpg', "'2011-09-26"]
    assert "in none (5)" in rounds.export(entry, unit="scenes").json()["detail"]


def test_a_round_that_cannot_be_computed_says_why(server, api, project, rounds, monkeypatch):
    api.add_frames(project, [{}] * 3)
    assert "count or percent" in rounds.refusal(422, count=1, percent=5)
    assert "closed-world" in rounds.refusal(422, count=1, leave_out=["car"])
    assert "belongs to a scene" in rounds.refusal(422, count=1, unit="scenes")
    assert "needs embeddings" in rounds.refusal(409, count=1, strategy="open-world")
    assert "no frame 999" in rounds.refusal(422, "/chosen", frame_ids=[999])
    add_pool(server, api, project, blobs([2]))
    assert "texts embedded" in rounds.refusal(409, count=1, strategy="closed-world")
    partly = rounds.preview(count=1, strategy="open-world")
    assert partly["outcome"]["notes"] == ["Of the 5 frames left, 3 had no embedding."]

    api.post(rounds.path, {"count": 1})
    with server.database.write() as session:
        killed = update(Job).where(Job.kind == JobKind.ROUND)
        session.execute(killed.values(state=JobState.FAILED, error="Out of memory"))
    assert (rounds.get(2)["state"], rounds.get(2)["message"]) == ("failed", "Out of memory")
    assert rounds.preview(count=1)["state"] == "preview"
    assert "Out of memory" in rounds.refusal(409, "/2/apply")

    monkeypatch.setattr(selection, "pick_random", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in rounds.preview(count=1, strategy="random")["message"]
