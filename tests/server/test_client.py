"""The client and the commands, over a real socket."""

import json
import threading
from pathlib import Path

import pytest
import typer
from starlette.responses import Response

import fuselabel
from fuselabel import errors
from fuselabel.cli.importing import import_files
from fuselabel.cli.push import push
from fuselabel.client import Detection, NewFrame, Object, UnreachableError, connection, pushing
from fuselabel.server.frames.folders import Folder, FolderOptions
from tests.support.api import image_bytes
from tests.support.datasets import (
    CAR_BOX,
    kitti_object_files,
    kitti_tracking_files,
    labels_of,
    on_sqlite,
    write_files,
)
from tests.support.exports_of_others import coco, cvat_images, photo
from tests.support.scans import write_video
from tests.support.serving import served

pytestmark = on_sqlite
BOX = [10, 20, 50, 60]


class Proxy:
    """Lists the calls, and lets a test answer some of them in the server's place."""

    def __init__(self, app):
        self.app, self.calls, self.instead = app, [], lambda route: None

    async def __call__(self, scope, receive, send):
        self.calls.append(route := scope["path"].rpartition("/")[2])
        await (self.instead(route) or self.app)(scope, receive, send)


@pytest.fixture
def proxy(app):
    return Proxy(app)


@pytest.fixture
def remote(proxy, issue, monkeypatch):
    monkeypatch.setattr(connection, "FIRST_PAUSE_SECONDS", 0)
    with served(proxy) as url:
        monkeypatch.setenv("FUSELABEL_URL", f"{url}/")
        monkeypatch.setenv("FUSELABEL_TOKEN", f"{issue()}\n")
        with fuselabel.Client(retries=2) as client:
            yield client


def placed(api, project):
    return [(f["name"], f["scene"], f["index"], f["media"]) for f in api.frames(project)]


def test_a_project_from_push_to_export(remote, tmp_path):
    project = remote.create_project("Ünï", classes=["car"], detectors=["a"])
    found = {"a": [Detection("car", BOX, 0.9)]}
    report = project.push(
        [
            NewFrame("1.jpg", photo(1), detections=found),
            NewFrame("2.jpg", tmp_path / "gone.jpg"),
            NewFrame("3.jpg", photo(1), detections={"a": [Detection("boat", BOX, 1)]}),
            NewFrame("4.jpg", photo(1)),
        ]
    )
    assert (report.created, report.uploaded) == (2, 1)
    assert [error.name for error in report.errors] == ["2.jpg", "3.jpg"]
    late = project.push_detections("a", {"4.jpg": [], "5.jpg": []})
    assert (late.updated, [error.name for error in late.errors]) == (1, ["5.jpg"])

    task = remote.project("Ünï").next()
    assert project.media(task.frame) == photo(1)
    assert project.submit(task, [*task.objects, Object(None, BOX, ignore=True)]) == 1
    with pytest.raises(errors.ConflictError):
        project.submit(task, [])
    assert [frame.name for frame in project.frames(status="done")] == ["1.jpg"]
    assert project.insights()["prune"] == []
    saved = project.export(tmp_path)
    assert (saved.frames, saved.notes) == (1, ["Ignore regions are left out (1 region)"])
    assert len(json.loads((tmp_path / "Ünï.coco.json").read_text())["annotations"]) == 1
    project.submit(project.next())
    assert project.next() is None
    project.delete()
    with pytest.raises(errors.NotFoundError, match="no project 'Ünï'"):
        remote.project("Ünï")


@pytest.mark.parametrize("kind", ["image", "lidar"])
def test_a_push_gives_the_frames_that_up_gives(remote, api, server, tmp_path, kind):
    folder = tmp_path / "trip"
    if kind == "lidar":
        write_files(folder, kitti_tracking_files())
    else:
        write_files(folder, {name: photo(name) for name in ("10.jpg", "9.jpg", "é #?/1.JPG")})
        write_video(folder / "clip.mp4")
    pushed, opened = (api.create_project(kind=kind, classes=[], detectors=[]) for _ in "12")
    first = remote.project(pushed).push_folder(folder, scenes=True)
    source = Folder(folder, FolderOptions(folders_are_scenes=True))
    list(source.add_to(server, project_id=opened, stopping=threading.Event()))
    assert (first.errors, placed(api, pushed)) == ([], placed(api, opened))
    assert list(map(len, labels_of(api, pushed))) == list(map(len, labels_of(api, opened)))
    again = remote.project(pushed).push_folder(folder, scenes=True)
    assert (again.created, again.uploaded, again.errors) == (0, 0, [])


def test_a_push_that_lost_its_server_is_finished_by_the_next(
    remote, proxy, api, project, tmp_path, capsys
):
    folder = write_files(tmp_path / "day", {f"{n}.jpg": photo(n) for n in range(20)})
    (folder / "5.jpg").write_bytes(b"no photo")
    proxy.instead = lambda _: Response(status_code=502) if "frames" in proxy.calls[:-1] else None
    with pytest.raises(UnreachableError, match="502"):
        remote.project(project).push_folder(folder)
    proxy.calls.clear()
    proxy.instead = lambda _: Response(status_code=503) if len(proxy.calls) % 5 == 0 else None
    results = write_files(tmp_path, {"r.json": coco(["19.jpg"], score=0.5)}) / "r.json"
    with pytest.raises(typer.Exit):
        push(folder, detections=[f"mine={results}"], workers=1)
    said = capsys.readouterr().out
    assert "4 added, 15 already there. Files sent: 4." in said
    assert "5.jpg: not an image" in said
    assert "mine, from COCO" in said
    assert [f["name"] for f in api.frames(project)] == [f"{n}.jpg" for n in range(20) if n != 5]


@pytest.mark.parametrize("refusal", [None, 413, 500])
def test_small_files_share_a_request_and_each_fails_alone(remote, proxy, api, project, refusal):
    files = {f"{n}.jpg": photo(n) for n in range(8)}
    files |= {"cut.jpg": image_bytes((800, 800))[:-2000], "empty.jpg": b"", "copy.jpg": photo(0)}
    files["large.jpg"] = photo("large") + bytes(pushing.BUNDLE_BYTES)
    proxy.instead = lambda route: refusal and route == "files" and Response(status_code=refusal)
    report = remote.project(project).push(NewFrame(*entry) for entry in files.items())
    assert (proxy.calls.count("files"), proxy.calls.count("media")) == (1, 11 if refusal else 1)
    assert (report.created, report.uploaded) == (10, 9)
    assert [(error.name, error.message[:17]) for error in report.errors] == [
        ("cut.jpg", "the image is dama"),
        ("empty.jpg", "the file is empty"),
    ]
    for frame in api.frames(project):
        assert api.http.get(f"/api/media/{frame['media']}/original").content == files[frame["name"]]
        assert api.http.get(f"/api/media/{frame['media']}/thumbnail").is_success


def test_a_file_that_changes_or_goes_during_a_push_costs_only_itself(
    remote, proxy, project, tmp_path
):
    for number, meddle in enumerate((lambda path: path.write_bytes(photo("other")), Path.unlink)):
        files = {f"{number}-{n}.jpg": photo(f"{number}-{n}") for n in range(3)}
        folder = write_files(tmp_path / str(number), files)

        def after_hashing(route, meddle=meddle, path=folder / f"{number}-1.jpg"):
            if route == "known" and path.exists():
                meddle(path)

        proxy.instead = after_hashing
        report = remote.project(project).push_folder(folder)
        assert (report.created, [e.name for e in report.errors]) == (2, [f"{number}-1.jpg"])


@pytest.mark.parametrize("other", [photo("tuesday"), b"cut short"], ids=["whole", "damaged"])
def test_detections_never_land_on_another_photo_of_the_same_name(
    remote, project, api, tmp_path, other
):
    target = remote.project(project)
    target.push([NewFrame("1.jpg", photo("monday"))])
    write_files(tmp_path, {"day/1.jpg": other, "r.json": coco(["1.jpg"], score=0.5)})
    report = target.push_folder(tmp_path / "day", detections={"a": tmp_path / "r.json"})
    assert (len(report.errors), report.imports) == (1, {})
    assert api.next(project)["objects"] == []


def test_a_folder_is_imported_with_what_lies_beside_it_and_its_photos_once(remote, api, tmp_path):
    scans = remote.create_project("Scans", kind="lidar")
    files = kitti_object_files(count=1)
    scans.push([NewFrame("000000.bin", files["velodyne/000000.bin"])])
    assert scans.import_files(write_files(tmp_path / "kitti", files) / "label_2").imported == 1
    assert labels_of(api, scans.id)[0][0]["box"] == pytest.approx(CAR_BOX, abs=1e-6)

    photos, folder = remote.create_project("Photos"), write_files(tmp_path / "cvat", cvat_images())
    sizes = []
    for wanted in ((2, 2, 0), (0, 0, 2)):
        report = photos.import_files(folder, progress=lambda _, total: sizes.append(total))
        assert (report.created, report.imported, report.unchanged) == wanted
    assert sizes[0] > sizes[-1] == (folder / "annotations.xml").stat().st_size


def test_an_export_that_breaks_off_leaves_the_last_whole_one(remote, proxy, project, tmp_path):
    target, out = remote.project(project), tmp_path / "out" / "labels.json"
    out.parent.mkdir()
    target.export(out)
    whole, name = out.read_bytes(), {"Content-Disposition": "attachment; filename*=UTF-8''a.json"}
    proxy.instead = lambda _: Response(whole[:-5], headers=name)
    with pytest.raises(UnreachableError, match="broke off"):
        target.export(out, replace=True)
    assert [path.read_bytes() for path in out.parent.iterdir()] == [whole]


def test_an_export_names_the_photo_that_is_lost(remote, api, server, project, tmp_path):
    [frame] = api.add_frames(project, [None], media := api.upload())
    api.submit(api.open(frame))
    server.media.path(media, "original").unlink()
    with pytest.raises(errors.FuselabelError, match=f"The export stopped: .*{media[:8]}"):
        remote.project(project).export(tmp_path / "all.zip", media=True)
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


def test_mistakes_are_named_and_a_project_is_not_made_twice(remote, proxy):
    with pytest.raises(errors.NotSignedInError, match="does not accept this token"):
        fuselabel.Client(token="wrong").projects()
    with pytest.raises(errors.InputError, match="address"):
        fuselabel.Client("labels.example.com")
    proxy.calls.clear()
    proxy.instead = lambda _: Response(status_code=503)
    with pytest.raises(UnreachableError):
        remote.create_project("Once")
    assert proxy.calls == ["projects"]
    proxy.instead = lambda _: Response("<html>")
    with pytest.raises(errors.FuselabelError, match="does not answer as"):
        remote.projects()


@pytest.mark.parametrize(
    ("labels", "given"),
    [
        ("labels/train", "labels/train"),
        ("train/labels", "train/labels"),
        ("train/labels", "train"),
        ("obj_train_data", "obj_train_data"),
    ],
)
@pytest.mark.parametrize("is_local", [False, True], ids=["url", "data"])
def test_a_part_of_a_yolo_set_keeps_the_sets_class_names(
    remote, api, server, project, tmp_path, labels, given, is_local
):
    files = {"data.yaml": "names: [truck, car]", f"{labels}/1.txt": "0 0.3 0.5 0.4 0.5"}
    folder = write_files(tmp_path / "set", files | {"train/images/1.jpg": photo(1)})
    if given != "train":
        remote.project(project).push([NewFrame("1.jpg", photo(1))])
    import_files(folder / given, data=server.settings.data_dir if is_local else None)
    assert [entry["label"] for [entry] in labels_of(api, project)] == ["truck"]
