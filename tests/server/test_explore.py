from pathlib import Path

import numpy as np
import pytest

from fuselabel.selection import PROMPT
from tests.server.selecting import Rounds, add_photos, add_pool, blobs
from tests.support.api import detection, unanimous
from tests.support.vectors import give_vectors

CLIP = Path(__file__).parents[3] / "shared/data/embeddings/coco-captions/features_clip.npy"
CAR, TRUCK = detection("car", [10, 10, 90, 90]), detection("truck", [200, 200, 400, 400])
CAMERA = {
    "intrinsics": [[500, 0, 320], [0, 500, 240], [0, 0, 1]],
    "camera_from_lidar": [[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]],
}


@pytest.fixture
def draw(api, run_fusion_jobs):
    def draw(project, **request):
        assert api.post(f"/projects/{project}/map", request)["stage"]
        run_fusion_jobs()
        state = api.get(f"/projects/{project}/map")
        assert (state["stage"], state["error"]) == (None, None)
        return state["summary"]

    return draw


@pytest.fixture
def clip():
    """500 COCO images and their captions, by CLIP ViT-B/16."""
    if not CLIP.exists():
        pytest.skip("needs ../shared/data")
    vectors = np.load(CLIP).astype(float)
    return vectors / np.linalg.norm(vectors, axis=2, keepdims=True)


def search(api, project, **body):
    return api.post(f"/projects/{project}/search", body)["items"]


def groups(api, project, kind, **query):
    return api.get(f"/projects/{project}/map/groups", kind=kind, **query)


def numbers(api, project, path, **query):
    response = api.http.get(f"/api/projects/{project}/map/{path}", params=query)
    return np.frombuffer(response.raise_for_status().content, "<u2").tolist()


def test_the_map_has_clusters_lone_images_duplicates_and_colours(
    server, api, project, draw, run_fusion_jobs
):
    def found(row):
        return {"detections": unanimous(*[CAR] * (row > 0), *[TRUCK] * (row == 2))}

    vectors = blobs([4, 1, 9], noise=0.1)
    vectors[1] = vectors[0]
    assert api.http.post(f"/api/projects/{project}/map", json={}).status_code == 409
    add_pool(server, api, project, vectors, fields=found)
    first = draw(project, threshold=0.5)
    assert [first[key] for key in ("images", "clusters", "lone", "duplicates")] == [14, 2, 1, 1]

    content = api.http.get(f"/api/projects/{project}/map/points").content
    assert np.frombuffer(content, "<f8", 14).tolist() == [f["id"] for f in api.frames(project)]
    assert np.frombuffer(content, "<i4", 14, 16 * 14).tolist() == [1] * 4 + [2] + [0] * 9
    page = groups(api, project, "clusters", limit=1)
    rest = groups(api, project, "clusters", cursor=page["next_cursor"])
    assert [group["size"] for group in page["items"] + rest["items"]] == [9, 4]
    for kind, names in {"lone": ["4"], "duplicates": ["0", "1"]}.items():
        (group,) = groups(api, project, kind)["items"]
        assert [image["name"] for image in group["images"]] == names

    rounds = Rounds(api, project, run_fusion_jobs)
    assert numbers(api, project, "colours", by="status") == [0] * 14
    rounds.queue(["3", "1"])
    rounds.label_next(1)
    assert numbers(api, project, "colours", by="status") == [0, 1, 0, 4] + [0] * 10
    assert numbers(api, project, "colours", by="class") == [0, 1, 3] + [1] * 11
    assert numbers(api, project, "rounds/1") == [0, 1, 0, 1] + [0] * 10

    add_pool(server, api, project, blobs([1]))
    assert api.get(f"/projects/{project}/embedder")["stamp"] != first["stamp"]
    assert draw(project)["images"] == 15
    stale = {"by": "status", "version": first["version"]}
    assert api.http.get(f"/api/projects/{project}/map/colours", params=stale).status_code == 409
    api.call("DELETE", f"/projects/{project}/embedder")
    assert api.get(f"/projects/{project}/map")["summary"] is None


def test_lidar_frames_are_found_and_shown_by_their_cameras(server, api, draw, run_fusion_jobs):
    project = api.create_project(kind="lidar")
    scan = api.upload(np.random.default_rng(0).random((50, 4), np.float32).tobytes(), "0.bin")
    photos = add_photos(server, 6)
    rigs = [
        [{"name": name, "media": photos[2 * n + i], **CAMERA} for i, name in enumerate("FB")]
        for n in range(3)
    ]
    frames = [{"name": str(n), "media": scan, "cameras": rig} for n, rig in enumerate([*rigs, []])]
    assert api.push(project, frames)["errors"] == []
    vectors = blobs([5, 1])
    give_vectors(
        server.database, project, dict(zip(photos, vectors, strict=True)), {"x": vectors[5]}
    )

    assert draw(project)["images"] == 6
    assert numbers(api, project, "colours", by="class") == [0] * 6
    best, *others = search(api, project, text="x")
    assert (best["name"], best["camera_name"], best["media"]) == ("2", "B", photos[5])
    assert sorted(image["name"] for image in others) == ["0", "1"]
    rounds = Rounds(api, project, run_fusion_jobs)
    assert (
        rounds.picks(rounds.preview(strategy="open-world", count=1, threshold=0.5))[0]["media"]
        == photos[5]
    )
    assert rounds.picks(rounds.queue(["3"]))[0]["media"] is None


def test_more_like_this_stays_within_the_project(server, api, project, run_fusion_jobs):
    add_pool(server, api, project, blobs([3, 3]))
    like = {"frame_id": api.frames(project)[4]["id"]}
    found = search(api, project, like=like, limit=3)
    assert sorted(image["name"] for image in found[:2]) == ["3", "5"]
    assert found[1]["similarity"] > 0.8 > found[2]["similarity"]
    Rounds(api, project, run_fusion_jobs).queue(["3"])
    assert "3" not in [image["name"] for image in search(api, project, like=like, left_only=True)]

    other = api.create_project()
    assert api.post(f"/projects/{other}/images", {"images": [like]}) == []
    assert api.http.post(f"/api/projects/{other}/search", json={"like": like}).status_code == 409
    no_text = api.http.post(f"/api/projects/{project}/search", json={"text": "bus at night"})
    half_an_emoji = {
        "content": rb'{"text": "\ud83d"}',
        "headers": {"Content-Type": "application/json"},
    }
    assert api.http.post(f"/api/projects/{project}/search", **half_an_emoji).status_code == 422
    assert no_text.json()["detail"] == api.get(f"/projects/{project}/embedder")["no_text_reason"]


def test_captions_find_their_images(server, api, project, clip):
    images, captions = clip[0], clip[1, :40]
    add_pool(server, api, project, images, {f"caption {n}": v for n, v in enumerate(captions)})
    found = [
        int(search(api, project, text=f" caption  {n}", limit=1)[0]["name"]) for n in range(40)
    ]
    assert found == (captions @ images.T).argmax(axis=1).tolist()
    assert np.mean(np.array(found) == np.arange(40)) > 0.4


def test_closed_world_takes_equally_from_the_classes_kept(server, api, clip, run_fusion_jobs):
    """Four captions stand for the classes' prompts."""
    images, texts = clip[0], clip[1, :4]
    classes = ["a", "b", "c", "traffic_cone"]
    project = api.create_project(classes=classes)
    prompts = [PROMPT.format(name.replace("_", " ")) for name in classes]
    add_pool(server, api, project, images, dict(zip(prompts, texts, strict=True)))
    nearest = (images @ texts.T).argmax(axis=1)
    commonest = np.bincount(nearest).argmax()
    rounds = Rounds(api, project, run_fusion_jobs)
    settings = {"strategy": "closed-world", "count": 30, "leave_out": [classes[commonest]]}

    entry = rounds.preview(**settings)
    picked = np.bincount(nearest[list(map(int, rounds.names(entry)))], minlength=4)
    assert picked.tolist() == [0 if label == commonest else 10 for label in range(4)]
    assert entry["outcome"]["balance_of"] == "text"
    assert {row["class_id"]: row["picked"] for row in rounds.balance(entry)} == dict(
        enumerate(picked)
    )
    assert rounds.names(rounds.preview(**settings)) == rounds.names(entry)
    assert rounds.names(rounds.preview(**settings, classes_per_image=2)) != rounds.names(entry)
    assert "no class 'bus'" in rounds.refusal(422, **settings | {"leave_out": ["bus"]})
    assert "at least one" in rounds.refusal(422, **settings | {"leave_out": classes})
