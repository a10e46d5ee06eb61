"""Files as other tools write them, with boxes worked out apart from our writers."""

import base64

import pytest

from fuselabel.errors import InputError
from tests.support.label_sets import SIZE, boxes_of, frame, read, read_into, save


def coco(*annotations, images=("a.jpg",), categories=((7, "truck"), (3, "car"))):
    return {
        "images": [{"id": 10 + n, "file_name": name} for n, name in enumerate(images)],
        "categories": [{"id": key, "name": name} for key, name in categories],
        "annotations": [{"image_id": 10, "category_id": 3} | entry for entry in annotations],
    }


def only(source, names=("a.jpg",), **fields):
    found, reading = read_into(source, names, **fields)
    assert not reading.errors
    (entry,) = found.values()
    return entry, boxes_of(entry, reading.classes), reading


def test_coco_gives_ids_crowds_outlines_and_cvats_attributes(tmp_path):
    document = coco(
        {"bbox": [1, 2, 3, 4], "attributes": {"track_id": 5, "rotation": 0.0, "occluded": True}},
        {"segmentation": [[10, 10, 30, 15, 20, 40]], "category_id": "7"},
        {"bbox": [0, 0, 9, 9], "iscrowd": 1},
        {"bbox": [5, 5, 0, 9]},
    )
    entry, boxes, reading = only(save(tmp_path, {"a.json": document}))
    assert boxes == [("car", 1, 2, 4, 6), ("truck", 10, 10, 30, 40)]
    assert (entry.objects[0].track, entry.objects[0].attributes) == (5, {"occluded": True})
    assert (entry.objects[2].label, entry.imported_id, reading.classes.ids) == (
        None,
        10,
        {0: 7, 1: 3},
    )
    assert "Polygons become their boxes (1 shape)" in list(reading.notes)
    assert "Boxes with no area are left out (1 box)" in list(reading.notes)


@pytest.mark.parametrize(("given", "track"), [("7", 7), (7.0, 7), ("-1", None), (7.5, None)])
def test_a_track_id_may_be_text_or_have_a_point(tmp_path, given, track):
    save(tmp_path, {"a.json": coco({"bbox": [1, 2, 3, 4], "track_id": given})})
    assert only(tmp_path)[0].objects[0].track == track


RESULT = {"category_id": 3, "bbox": [1, 2, 3, 4], "score": -0.5}


def test_coco_results_take_names_from_the_file_beside_them(tmp_path):
    save(tmp_path, {"truth.json": coco(), "results.json": [RESULT | {"image_id": 10}]})
    entry, boxes, _ = only(tmp_path, wants_scores=True)
    assert (boxes, entry.objects[0].score) == ([("car", 1, 2, 4, 6)], -0.5)


@pytest.mark.parametrize(
    ("image_id", "frames"),
    [
        (2, ["b.jpg", "a.jpg"]),
        ("a", ["b.jpg", "a.jpg"]),
        (397133, ["b.jpg", frame("a.jpg", imported_id=397133)]),
        (10**12 + 2, [frame("b.jpg", imported_id=2), "a.jpg"]),
    ],
)
def test_coco_results_alone_follow_the_projects_export(tmp_path, image_id, frames):
    save(tmp_path, {"results.json": [RESULT | {"image_id": image_id}]})
    entry, boxes, _ = only(tmp_path, frames, project_classes=["x", "y", "car"], wants_scores=True)
    assert (entry.name, boxes) == ("a.jpg", [("car", 1, 2, 4, 6)])


NUMBERED = ["0.jpg", "1.jpg", "2.jpg"]
LISTING = coco() | {"images": [{"id": n, "file_name": x} for n, x in enumerate(NUMBERED, start=1)]}


@pytest.mark.parametrize(
    ("results", "beside", "expected"),
    [
        ([{"image_id": 1}], {"annotations.json": LISTING}, ["0.jpg"]),
        ([{"image_id": 1, "file_name": "1.jpg"}], {}, ["1.jpg"]),
        ([{"image_id": 1}, {"image_id": "other"}], {}, ["1.jpg"]),
        ([{"image_id": 1, "file_name": "1.jpg"}], {"annotations.json": LISTING}, []),
    ],
)
def test_what_settles_the_ids_of_coco_results(tmp_path, results, beside, expected):
    save(tmp_path, {"results.json": [RESULT | entry for entry in results], **beside})
    found, reading = read_into(tmp_path, NUMBERED, project_classes="xyz", wants_scores=True)
    assert (list(found), bool(reading.errors)) == (expected, not expected)


@pytest.mark.parametrize(
    ("ids", "frames"), [([1], NUMBERED), ([1, 2, 3], NUMBERED), ([1], ["a/1.jpg", "b/1.jpg"])]
)
def test_coco_results_that_fit_two_ways_are_refused(tmp_path, ids, frames):
    save(tmp_path, {"results.json": [RESULT | {"image_id": key} for key in ids]})
    found, reading = read_into(tmp_path, frames, project_classes="xyz")
    assert not found
    assert "an export's ids or the numbers in the photos' names" in reading.errors[0][1]


@pytest.mark.parametrize(
    ("row", "box", "score", "track"),
    [
        ("0 0.5 0.5 0.2 0.4", (80, 30, 120, 70), None, None),
        ("0.0 5e-1 .5 0.2 0.4 0.75", (80, 30, 120, 70), 0.75, None),
        ("0 0.5 0.5 0.2 0.4 0.75 12", (80, 30, 120, 70), 0.75, 12),
        ("0 0.5 0.5 0.2 0.4 0.75 1", (80, 30, 120, 70), 0.75, 1),
        ("0 0.1 0.1 0.5 0.2 0.3 1.0", (20, 10, 100, 100), None, None),
        ("0 0.1 0.1 0.5 0.2 0.3 1 0.75 12", (20, 10, 100, 100), 0.75, 12),
        ("0 0.5 0 1 0.5 0.5 1 0 0.5 0.9", (0, 0, 200, 100), 0.9, None),
    ],
)
def test_yolo_rows(tmp_path, row, box, score, track):
    entry, boxes, _ = only(save(tmp_path, {"labels/a.txt": row, "data.yaml": "names: [no]"}))
    assert (boxes, entry.objects[0].score, entry.objects[0].track) == ([("no", *box)], score, track)


@pytest.mark.parametrize(
    ("ending", "other", "score", "track"),
    [
        ("1", "2", None, 1),
        ("1", ".8", 1, None),
        (".9 1", ".9 2", 0.9, 1),
        ("1", ".9 2", 1, None),
        (".9 1", ".9 .7 .1 .1", None, None),
    ],
)
def test_a_last_1_in_yolo_is_what_the_folders_other_rows_have(
    tmp_path, ending, other, score, track
):
    save(tmp_path, {"a.txt": f"0 .5 .5 .2 .2 {ending}", "b.txt": f"0 .5 .5 .2 .2 {other}"})
    (entry,) = read_into(tmp_path, ["a.jpg", "b.jpg"])[0]["a.jpg"].objects
    assert (entry.score, entry.track) == (score, track)


def test_yolo_poses_give_their_boxes(tmp_path):
    files = {"a.txt": "0 .5 .5 .2 .4 0 0 0 .9 .9 2", "data.yaml": "kpt_shape: [2, 3]\nnames: [p]"}
    assert only(save(tmp_path, files))[1] == [("p", 80, 30, 120, 70)]


def test_yolo_takes_empty_files_and_keeps_splits_apart(tmp_path):
    files = {"labels/train/1.txt": "1 .5 .5 .2 .4", "labels/val/1.txt": "", "train.txt": "x.jpg"}
    names = ["images/train/1.jpg", "images/val/1.jpg"]
    found, reading = read_into(save(tmp_path, files), names, project_classes=["bus", "van"])
    assert [boxes_of(found[name], reading.classes) for name in names] == [
        [("van", 80, 30, 120, 70)],
        [],
    ]
    assert not any("import of its own" in note for note in reading.notes)


def test_voc_takes_pixels_as_written_and_goes_by_the_files_own_name(tmp_path):
    corners = "<bndbox><xmin>1</xmin><ymin>2.5</ymin><xmax>30</xmax><ymax>40</ymax></bndbox>"
    part = "<part><name>head</name><bndbox><xmin>5</xmin></bndbox></part>"
    text = (
        "<annotation><filename>b.jpg</filename><size><width>0</width><height>0</height></size>"
        f"<object>{part}<name> dog </name><difficult>1</difficult>{corners}</object></annotation>"
    )
    entry, boxes, _ = only(save(tmp_path, {"a.xml": text}), ["a.jpg", "b.jpg"])
    assert (entry.name, boxes) == ("a.jpg", [("dog", 1, 2.5, 30, 40)])
    assert entry.objects[0].attributes == {"difficult": True}


def key(number, left, outside=0):
    return (
        f'<box frame="{number}" outside="{outside}" xtl="{left}" ytl="0" xbr="{left + 9}" ybr="9"/>'
    )


def lefts(found):
    return {name: [entry.box[0] for entry in f.objects] for name, f in found.items()}


def drive(scene, numbers):
    return [frame(f"{scene}/{n:06}.jpg", scene=scene, index=n) for n in numbers]


def test_cvat_tracks_are_interpolated_until_they_are_outside(tmp_path):
    text = (
        "<annotations><meta><task><name>t</name><start_frame>0</start_frame>"
        "<stop_frame>9</stop_frame></task><source>d.mp4</source></meta>"
        f'<track id="4" label="car">{key(0, 0)}{key(4, 40)}{key(5, 40, 1)}{key(7, 70)}</track>'
        "</annotations>"
    )
    frames = [*drive("d.mp4", [0, 3, 6, 9]), *drive("other", [0])]
    found, _ = read_into(save(tmp_path, {"annotations.xml": text}), frames)
    assert list(lefts(found).values()) == [[0], [30], [], [70]]
    assert found["d.mp4/000003.jpg"].objects[0].track == 4


def test_a_cvat_project_numbers_its_tasks_frames_through(tmp_path):
    tasks = "".join(
        f"<task><id>{n}</id><name>{name}</name><start_frame>0</start_frame>"
        "<stop_frame>1</stop_frame></task>"
        for n, name in enumerate("ab")
    )
    text = (
        f"<annotations><meta><project><tasks>{tasks}</tasks></project></meta>"
        f'<track id="0" label="car" task_id="1">{key(3, 30)}</track></annotations>'
    )
    found, _ = read_into(
        save(tmp_path, {"a.xml": text}), [*drive("a", [0, 1]), *drive("b", [1, 2])]
    )
    assert list(lefts(found).values()) == [[], [], [], [30]]


def test_cvat_declares_attributes_and_turns_boxes(tmp_path):
    text = """<annotations><meta><job><labels><label><name>car</name><color>#FF0000</color>
    <attributes><attribute><name>plate</name><input_type>select</input_type><values>007
    true</values></attribute></attributes></label></labels></job></meta><image name="a.jpg">
    <box label="car" xtl="10" ytl="40" xbr="90" ybr="60" rotation="90">
    <attribute name="plate">true</attribute></box>
    <ellipse label="car" cx="100" cy="50" rx="10" ry="5"/></image></annotations>"""
    entry, boxes, reading = only(save(tmp_path, {"a.xml": text}))
    assert boxes == [("car", 40, 10, 60, 90), ("car", 90, 45, 110, 55)]
    assert (entry.objects[0].attributes, reading.classes.colors) == (
        {"plate": "true"},
        {0: "#ff0000"},
    )
    assert reading.classes.attributes[0][0]["options"] == ["007", "true"]


def region(x=10, **value):
    place = {"x": x, "y": 10, "width": 20, "height": 30, "rectanglelabels": ["car"], **value}
    return {"from_name": "label", "type": "rectanglelabels", "value": place}


def task(image="a.jpg", **fields):
    return {"data": {"image": image}, "annotations": [{"result": [region()]}], **fields}


@pytest.mark.parametrize(
    "address",
    [
        "/data/upload/3/0a1b2c3d-my_%C3%A9.jpg",
        "/data/local-files/?d=shots/my%20%C3%A9.jpg",
        "s3://bucket/2024/my é.jpg",
        "https://storage.example/bucket/my%20%C3%A9.jpg?X-Signature=a/b.png",
        "/tasks/1/resolve/?fileuri=" + base64.b64encode("gs://b/my é.jpg".encode()).decode(),
        "C:\\Users\\ann\\MY E\u0301.JPG",
    ],
)
def test_label_studio_addresses_find_their_photo(tmp_path, address):
    source = save(tmp_path, {"a.json": [task(address)]})
    entry, boxes, _ = only(source, ["shots/my é.jpg", "shots/other.jpg"])
    assert (entry.name, boxes) == ("shots/my é.jpg", [("car", 20, 10, 60, 40)])


def test_label_studio_turns_a_box_about_its_corner(tmp_path):
    turned = task(annotations=[{"result": [region(50, rotation=90)]}])
    assert only(save(tmp_path, {"a.json": [turned]}))[1] == [("car", 70, 10, 100, 50)]


def test_label_studio_keeps_the_latest_annotation_that_was_not_cancelled(tmp_path):
    answers = [
        {"result": [region(0)], "updated_at": "2024-02"},
        {"result": [region(5)], "updated_at": "2024-01"},
        {"result": [], "updated_at": "2024-03", "was_cancelled": True},
    ]
    tasks = [task(annotations=answers), task("b.jpg", annotations=answers[2:], predictions=[4])]
    assert only(save(tmp_path, {"a.json": tasks}), ["a.jpg", "b.jpg"])[1][0][1] == 0


def test_label_studio_predictions_are_chosen_by_model(tmp_path):
    predictions = [{"model_version": f"v{n}", "score": n, "result": [region(n)]} for n in (1, 2)]
    source = save(tmp_path, {"a.json": [task(predictions=predictions)]})
    entry, boxes, _ = only(source, wants_scores=True, detector="v1")
    assert (boxes[0][1], entry.objects[0].score) == (2, 1)
    _, reading = read_into(source, ["a.jpg"], wants_scores=True, detector="other")
    assert "v1, v2" in reading.errors[0][1]


def test_label_studio_never_gives_one_models_boxes_to_another(tmp_path):
    tasks = [
        task(f"{model}.jpg", predictions=[{"model_version": model, "result": [region()]}])
        for model in "ab"
    ]
    source = save(tmp_path, {"a.json": tasks})
    assert only(source, ["a.jpg", "b.jpg"], wants_scores=True, detector="a")[0].name == "a.jpg"


def test_a_photo_may_keep_its_upload_mark(tmp_path):
    source = save(tmp_path, {"a.json": [task("/data/upload/1/abcd1234-img.jpg")]})
    assert only(source, ["img.jpg", "abcd1234-img.jpg"])[0].name == "abcd1234-img.jpg"


@pytest.mark.parametrize(
    ("prefix", "is_mark"),
    [("20240115", False), ("15012024", False), ("00000007", False), ("83749261", True)],
)
def test_a_date_or_a_counter_is_no_upload_mark(tmp_path, prefix, is_mark):
    found, _ = read_into(save(tmp_path, {f"{prefix}-001.txt": "0 .5 .5 .2 .2"}), ["001.jpg"])
    assert bool(found) == is_mark


def test_label_studios_short_export(tmp_path):
    tasks = [{"image": "a.jpg", "label": [region()["value"]]}, {"image": "b.jpg"}]
    assert only(save(tmp_path, {"a.json": tasks}), ["a.jpg", "b.jpg"])[1] == [
        ("car", 20, 10, 60, 40)
    ]


def test_labelme_shapes(tmp_path):
    shapes = [
        {"label": "a", "points": [[30, 5], [10, 20]], "shape_type": "rectangle"},
        {"label": "b", "points": [[50, 50], [53, 54]], "shape_type": "circle"},
        {"label": "c", "points": [[0, 0], [5, 0], [0, 5]], "group_id": 1},
        {"label": "c", "points": [[9, 9], [8, 9], [9, 8]], "group_id": 1},
        {"label": "d", "points": [[1, 1]], "shape_type": "point"},
    ]
    source = save(tmp_path, {"renamed.json": {"shapes": shapes, "imagePath": "..\\img\\a.jpg"}})
    assert only(source)[1] == [("a", 10, 5, 30, 20), ("b", 45, 45, 55, 55), ("c", 0, 0, 9, 9)]


def test_bdd100k_has_tracks_only_in_videos(tmp_path):
    label = {"id": "0012", "category": "car", "box2d": {"x1": 1, "y1": 2, "x2": 3, "y2": 4}}
    frames = [
        {"name": "a.jpg", "videoName": "v", "labels": [label]},
        {"name": "b.jpg", "labels": [label]},
    ]
    found, _ = read_into(save(tmp_path, {"a.json": frames}), ["v/a.jpg", "b.jpg"])
    assert [entry.objects[0].track for entry in found.values()] == [12, None]


@pytest.mark.parametrize("first", [0, 1])
def test_mot_counts_frames_from_one_and_says_nothing_past_its_rows(tmp_path, first):
    rows = "2,5,20,2,3,4,1,3,0.5\n4,5,40,2,3,4,1,3,1\n4,6,99,2,3,4,0,7,1\n"
    files = {"d/gt/gt.txt": rows, "d/det/det.txt": "1,-1,10,2,3,4,-0.3"}
    frames = drive("d", range(first, first + 6))
    found, reading = read_into(save(tmp_path, files), frames)
    assert lefts(found) == {frames[1].name: [20], frames[2].name: [], frames[3].name: [40, 99]}
    car, ignored = found[frames[3].name].objects
    assert (reading.classes.names[car.label], car.track, ignored.label) == ("car", 5, None)
    entry, _, _ = only(tmp_path, frames, wants_scores=True)
    assert (entry.name, entry.objects[0].score) == (frames[0].name, -0.3)


def test_kitti_labels_belong_to_the_left_colour_camera(tmp_path):
    rows = "Car 0.00 1 0 1 2 30 40 1.5 2 4 0 1.7 9 0\nDontCare -1 -1 -10 5 5 9 9" + " -1" * 7
    source = save(tmp_path, {"label_2/000001.txt": rows})
    entry, boxes, _ = only(source, ["image_3/000001.png", "image_2/000001.png"])
    assert (entry.name, boxes) == ("image_2/000001.png", [("Car", 1, 2, 30, 40)])
    assert entry.objects[1].label is None


def test_a_name_in_another_folder_is_another_photo(tmp_path):
    save(tmp_path, {"a.json": coco({"bbox": [1, 2, 3, 4]}, images=["a/001.jpg"])})
    found, reading = read_into(tmp_path, ["b/001.jpg"])
    assert (found, reading.unmatched) == ({}, {"a.json": 1})


@pytest.mark.parametrize(("home", "expected"), [("night", "night/001.jpg"), ("day", "001.jpg")])
def test_a_label_files_own_folder_comes_first(tmp_path, home, expected):
    save(tmp_path, {f"drives/{home}/a.json": coco(images=["001.jpg"])})
    assert only(tmp_path, ["001.jpg", "night/001.jpg"])[0].name == expected


def test_folders_that_differ_are_named_when_paired(tmp_path):
    save(tmp_path, {"tuesday/labels/001.txt": "0 .5 .5 .2 .2"})
    notes = list(only(tmp_path, ["monday/001.jpg"])[2].notes)
    assert "Labels from tuesday are paired by file name with photos in monday (1 frame)" in notes


def test_a_name_that_fits_two_frames_stops_the_import(tmp_path):
    with pytest.raises(InputError, match=r"fits both x\.jpg and x\.png"):
        read_into(save(tmp_path, {"x.txt": "0 .5 .5 .1 .1"}), ["x.jpg", "x.png"])


def test_boxes_follow_a_resized_photo_but_not_a_turned_one(tmp_path):
    document = coco({"bbox": [10, 20, 30, 40]})
    document["images"][0] |= {"width": 400, "height": 200}
    source = save(tmp_path, {"a.json": document})
    assert only(source)[1] == [("car", 5, 10, 20, 30)]
    found, reading = read_into(source, [frame("a.jpg", size=(200, 400))])
    assert not found
    assert "EXIF rotation" in reading.errors[0][1]


def test_photos_with_one_name_in_two_subsets_stay_apart(tmp_path):
    save(tmp_path, {f"{split}/_annotations.coco.json": coco() for split in ("train", "valid")})
    loaded = read(tmp_path, size=SIZE)
    assert [entry.split for entry in loaded.frames] == ["train", "val"]
    assert len({entry.name for entry in loaded.frames}) == 2
