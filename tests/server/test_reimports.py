"""An export, imported into the project that it came from."""

from tests.support.datasets import download, imported, on_sqlite
from tests.support.exports_of_others import photo


@on_sqlite
def test_the_order_of_a_frames_objects_is_no_difference(api, server):
    project = api.create_project(classes=[], detectors=[])
    rows = "1,1,10,5,9,9,1,3\n1,2,40,5,9,9,1,3\n2,2,41,5,9,9,1,3\n2,1,11,5,9,9,1,3\n"
    files = {"d/gt/gt.txt": rows} | {f"d/img1/{n:06}.jpg": photo(n) for n in (1, 2)}
    assert imported(api, project, files)["imported"] == 2
    report = imported(api, project, download(api, project, "cvat-video"))
    assert (report["unchanged"], report["kept"]) == (2, [])
    moved = imported(api, project, {"d/gt/gt.txt": rows.replace("41", "42")})
    assert (moved["unchanged"], len(moved["kept"])) == (1, 1)
