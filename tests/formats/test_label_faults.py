"""Files as people save them, files with faults, and files made to do harm."""

import codecs
import gzip
import zipfile

import pytest

from fuselabel.errors import InputError, TooLargeError
from fuselabel.formats import archives, replay_layout
from fuselabel.formats.cvat import reader as cvat
from tests.support.label_sets import (
    FLAT_FORMATS,
    SIZE,
    boxes_of,
    frame,
    read,
    read_into,
    save,
    thing,
    write,
)

CHANGES = {
    "byte order mark": lambda path, text: codecs.BOM_UTF8 + text,
    "CRLF": lambda path, text: text.replace(b"\n", b"\r\n"),
    "blank lines": lambda path, text: b"\n" + text.replace(b"\n", b"\n\n") + b"\n",
    "tabs": lambda path, text: text.replace(b" ", b"\t") if path.suffix == ".txt" else text,
}


@pytest.mark.parametrize("to", FLAT_FORMATS)
def test_files_as_people_save_them_read_like_clean_ones(tmp_path, to):
    for number, change in enumerate(CHANGES.values()):
        write(out := tmp_path / str(number), to, [frame("é.jpg", thing(1, [10, 20, 30, 40]))])
        for path in filter(lambda path: path.is_file(), out.rglob("*")):
            if path.suffix == ".gz":
                path.write_bytes(
                    gzip.compress(change(path, gzip.decompress(path.read_bytes())).lstrip())
                )
            else:
                path.write_bytes(change(path, path.read_bytes()))
        found, reading = read_into(out, ["é.jpg"])
        assert not reading.errors
        assert boxes_of(found["é.jpg"], reading.classes) == [("car", 10, 20, 30, 40)]


def test_extensions_may_be_upper_case(tmp_path):
    files = {"labels/A.TXT": "0 .5 .5 .2 .4", "DATA.YAML": "names: {0: 007}"}
    found, reading = read_into(save(tmp_path, files), ["A.JPG"])
    assert boxes_of(found["A.JPG"], reading.classes) == [("007", 80, 30, 120, 70)]


def voc(xmin):
    corners = f"<xmin>{xmin}</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax>"
    return f"<annotation>\n<object><name>a</name>\n<bndbox>{corners}</bndbox></object></annotation>"


def coco(bbox):
    return (
        '{"images": [{"id": 1, "file_name": "a.jpg"}], "categories": [{"id": 1, "name": "a"}],\n'
        f'"annotations": [{{"id": 8, "image_id": 1, "category_id": 1, "bbox": {bbox}}}]}}'
    )


ROW = "0 .5 .5 .1 .1\n"
DEEP = 100_000


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", voc(20), "line 3: .* is inverted"),
        ("a.xml", voc("nan"), "line 3: .* not a finite number"),
        ("a.xml", voc("-1e9"), "line 3: .* past the limit of 1,000,000 pixels"),
        ("a.xml", voc("1,5"), "line 3: xmin is '1,5', not a number"),
        ("a.xml", voc(1)[:-9], "not valid XML: .*line 3"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><annotation>&b;</annotation>', "DOCTYPE"),
        ("a.xml", "<annotation>" + "<a>" * DEEP, "limit of 32 levels"),
        ("a.json", coco("[5, 5, -1, 1]"), "a.jpg: annotation 8: .* is inverted"),
        ("a.json", coco("[NaN, 5, 1, -Infinity]"), "annotation 8: .* not a finite number"),
        ("a.json", coco("[5, null, 1, 1]"), r"a.jpg: an annotation: .* `null` - at `bbox\[1\]`"),
        ("a.json", coco("[5, 5, 1]"), "annotation 8: its bbox has 3 numbers"),
        ("a.json", coco("[5, 5, 1, 1,]"), "line 2: not valid JSON"),
        ("a.json", coco('[1, 1, 1, 1], "x": ' + "[" * DEEP), "nested too deep"),
        ("a.txt", ROW + "0 50 50 10 10", "line 2: .* look like pixels"),
        ("a.txt", ROW + "0 .5 .5 -.1 .1", "line 2: .* is inverted"),
        ("a.txt", ROW + "0 0,5 0,5 0,1 0,1", "line 2: '0,5' is not a number"),
        ("a.txt", ROW + "0 .5 .5 .1", "line 2: expected a class and at least 4 numbers"),
        ("gt.txt", "1,1,0,0,5,5,1,1,1\n1,2,0,0,-5,5,1,1,1", "line 2: .* is inverted"),
        ("gt.txt", "1,1,0,0,5,5,1,1,1\n99999999,2,0,0,5,5,1,1,1", "limit of 500,000 frames"),
        ("1.txt", "Car 0 0 0 9 2 3 40 1 2 4 0 1 9 0", "line 1: .* is inverted"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named_with_its_file_and_place(tmp_path, name, content, message):
    loaded = read(save(tmp_path, {name: content}), size=SIZE)
    ((file, cause),) = loaded.errors
    assert (loaded.frames, file) == ([], name)
    with pytest.raises(InputError, match=message):
        raise InputError(cause)


def test_a_faulty_file_costs_only_itself(tmp_path):
    files = {"a.txt": ROW, "b.txt": "car .5 .5 .1 .1", "c.txt": "3 .5 .5 .1 .1", "classes.txt": "x"}
    found, reading = read_into(save(tmp_path, files), ["a.jpg", "b.jpg", "c.jpg"])
    assert list(found) == ["a.jpg"]
    assert reading.errors == [
        ("b.txt", "line 1: 'car' is not a number"),
        ("c.txt", "line 1: there is no class 3 in classes.txt"),
    ]


def test_a_file_too_damaged_to_be_known_is_named_too(tmp_path):
    files = {"a.xml": voc(1), "b.xml": "", "c.xml": "Not found", "other/d.xml": ""}
    assert read(save(tmp_path, files)).errors == [
        ("b.xml", "the file is empty"),
        ("c.xml", "not valid XML: it begins with 'Not found'"),
    ]


def test_utf16_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match=r"a\.json: not UTF-8"):
        read(save(tmp_path, {"a.json": coco("[1, 1, 1, 1]").encode("utf-16")}))


def test_nothing_that_data_yaml_names_is_opened_or_run(tmp_path):
    save(tmp_path, {"outside/labels/b.txt": ROW, "outside/names.txt": "secret"})
    settings = (
        f"path: {tmp_path}/outside\ntrain: ../outside/images\nnames: [car]\n"
        f"download: touch {tmp_path}/ran\nx: !!python/object/apply:os.mkdir [{tmp_path}/ran]\n"
    )
    files = {"data.yaml": settings, "obj.data": "names = ../outside/names.txt", "labels/a.txt": ROW}
    found, reading = read_into(save(tmp_path / "upload", files), ["a.jpg", "b.jpg"])
    assert (list(found), reading.classes.names) == (["a.jpg"], ["car"])
    assert not (tmp_path / "ran").exists()


def test_a_class_list_above_the_upload_is_not_read(tmp_path):
    save(tmp_path, {"classes.txt": "secret", "upload/a.txt": ROW})
    assert read_into(tmp_path / "upload", ["a.jpg"])[1].classes.names == ["0"]


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (ALIASES + "names: *a60", "`names` must list the classes"),
        ("names: " + "[" * 2000, "nested too deep"),
        ("names:\n\t0: a", "line 2: not valid YAML"),
        ("#" * 2**21, "limit of 1 MiB"),
    ],
    ids=["aliases", "nesting", "tab", "size"],
)
def test_a_bad_data_yaml_stops_the_import(tmp_path, settings, message):
    with pytest.raises(InputError, match=f"data.yaml: .*{message}"):
        read_into(save(tmp_path, {"data.yaml": settings, "a.txt": ROW}), ["a.jpg"])


def test_tracks_cannot_fill_in_without_end(tmp_path, monkeypatch):
    monkeypatch.setattr(cvat, "MAX_INTERPOLATED", 150)
    track = '<track id="1" label="a"><box frame="0" xtl="0" ytl="0" xbr="1" ybr="1"/></track>'
    text = f"<annotations><meta><task><size>99</size></task></meta>{track * 2}</annotations>"
    assert "limit of 150 boxes" in read(save(tmp_path, {"a.xml": text})).errors[0][1]


def test_a_replay_table_may_not_unpack_without_end(tmp_path, monkeypatch):
    write(tmp_path, "replay", [frame("a.jpg")])
    monkeypatch.setattr(replay_layout, "MAX_TABLE_BYTES", 9)
    with pytest.raises(TooLargeError, match=r"frames\.csv\.gz is past the limit"):
        read(tmp_path)


def test_photos_in_an_archive_may_not_unpack_to_far_more_than_it(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.bmp", bytes(10**6))
    with pytest.raises(TooLargeError):
        archives.unpack(tmp_path / "a.zip", tmp_path / "out", with_photos=True)
