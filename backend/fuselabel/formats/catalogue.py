"""Every label format, by the name that requests and commands use for it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fuselabel.formats import bdd100k, labelme, mot, replay_layout, sustechpoints, voc
from fuselabel.formats.coco import reader as coco
from fuselabel.formats.coco.writer import write_coco
from fuselabel.formats.cvat.reader import is_cvat, read_cvat
from fuselabel.formats.cvat.writer import write_cvat_images, write_cvat_video
from fuselabel.formats.dataset import Kind, LabelledFrame
from fuselabel.formats.kitti import reader as kitti
from fuselabel.formats.kitti.flat import write_flat_objects, write_flat_tracks
from fuselabel.formats.kitti.writer import write_kitti_object, write_kitti_tracking
from fuselabel.formats.label_studio.reader import is_label_studio, read_label_studio
from fuselabel.formats.label_studio.writer import write_label_studio
from fuselabel.formats.nuscenes import reader as nuscenes
from fuselabel.formats.nuscenes.info import is_info
from fuselabel.formats.nuscenes.writer import write_nuscenes
from fuselabel.formats.openlabel.document import is_openlabel
from fuselabel.formats.openlabel.reader import read_openlabel
from fuselabel.formats.openlabel.writer import write_openlabel
from fuselabel.formats.reading import Reading
from fuselabel.formats.side_files import provenance_list, split_list
from fuselabel.formats.writing import File, Writing
from fuselabel.formats.yolo import reader as yolo
from fuselabel.formats.yolo.writer import write_darknet, write_ultralytics


@dataclass(frozen=True)
class Reader:
    title: str
    kinds: Sequence[Kind]
    claims: Callable[[Path], bool]
    read: Callable[[Reading, Sequence[Path]], Iterator[LabelledFrame]]
    is_results: bool = False
    """Whether it can hold only detections."""
    gather: Callable[[Sequence[Path], Sequence[Path]], list[Path]] | None = None
    """Given the files that it claims and all files, also those that go with the claimed ones."""


@dataclass(frozen=True)
class Writer:
    title: str
    kinds: Sequence[Kind]
    write: Callable[[Writing], Iterator[File]]
    caveats: Sequence[str]
    """Shown before an export. The export itself counts what it did leave out."""
    is_one_file: bool = False
    """Unless more is asked for: see `gives_one_file`."""
    suffix: str = ".json"
    """That one file's."""
    holds_splits: bool = False
    holds_provenance: bool = False
    needs_detections: bool = False
    needs_sizes: bool = False

    def gives_one_file(self, *, media: bool, splits: bool, provenance: bool) -> bool:
        has_side_file = provenance and not self.holds_provenance
        return self.is_one_file and not (media or splits or has_side_file)

    def files(self, writing: Writing) -> Iterator[File]:
        """What the format has no room for goes into files beside it."""
        yield from self.write(writing)
        if writing.splits and not self.holds_splits:
            yield split_list(writing)
        if writing.with_provenance and not self.holds_provenance:
            yield provenance_list(writing)


READERS = {
    "nuscenes": Reader("nuScenes", ["lidar"], nuscenes.is_annotation_table, nuscenes.read_tables),
    "nuscenes-results": Reader(
        "nuScenes results",
        ["lidar"],
        nuscenes.is_result_file,
        nuscenes.read_results,
        is_results=True,
    ),
    "mmdet3d-info": Reader("mmdet3d info", ["lidar"], is_info, nuscenes.read_infos),
    "openlabel": Reader("ASAM OpenLABEL", ["image", "lidar"], is_openlabel, read_openlabel),
    "sustechpoints": Reader(
        "SUSTechPOINTS", ["lidar"], sustechpoints.is_label_file, sustechpoints.read_label_files
    ),
    "replay": Reader(
        "Replay set", ["image", "lidar"], replay_layout.is_replay_table, replay_layout.read_replay
    ),
    "cvat": Reader("CVAT XML", ["image"], is_cvat, read_cvat),
    "label-studio": Reader("Label Studio JSON", ["image"], is_label_studio, read_label_studio),
    "bdd100k": Reader("BDD100K", ["image"], bdd100k.is_bdd100k, bdd100k.read_bdd100k),
    "coco": Reader("COCO JSON", ["image"], coco.is_coco, coco.read_coco),
    "coco-results": Reader(
        "COCO results", ["image"], coco.is_coco_results, coco.read_coco_results, is_results=True
    ),
    "labelme": Reader("LabelMe", ["image"], labelme.is_labelme, labelme.read_labelme),
    "voc": Reader("Pascal VOC", ["image"], voc.is_voc, voc.read_voc),
    "yolo": Reader("YOLO", ["image"], yolo.is_yolo, yolo.read_yolo, gather=yolo.with_neighbours),
    "mot": Reader("MOT ground truth", ["image"], mot.is_truth, mot.read_truth),
    "mot-results": Reader(
        "MOT detections", ["image"], mot.is_results, mot.read_results, is_results=True
    ),
    "kitti-tracking": Reader(
        "KITTI tracking", ["lidar", "image"], kitti.is_tracking_file, kitti.read_tracking_files
    ),
    "kitti-object": Reader(
        "KITTI object", ["lidar", "image"], kitti.is_object_file, kitti.read_object_files
    ),
}

KITTI_CAVEATS = (
    "One camera is kept: the one that looks ahead. 2D boxes are the cuboids' outlines in it.",
    "Of the attributes, only occlusion and truncation are kept.",
    "Ignore regions become DontCare boxes if they are in the camera's view.",
    "Spaces in class names become underscores.",
    "Frames that KITTI did not number get numbers; frames.csv has their names.",
)
YOLO_CAVEATS = (
    "Attributes, track ids and ignore regions are left out.",
    "Boxes that reach past their photo are cut to it.",
)
SEQUENCE_CAVEATS = (
    "Checked frames are numbered through; frames.csv has their names.",
    "An object with no track gets one of its own.",
)
FLAT_KITTI_CAVEATS = (
    "Of the attributes, only occlusion and truncation are kept.",
    "Spaces in class names become underscores.",
)
AS_IGNORE_CLASS = "Ignore regions are boxes of the class ignore_region."
WRITERS = {
    "coco": Writer(
        "COCO JSON",
        ["image"],
        write_coco,
        ["Ignore regions are left out."],
        is_one_file=True,
        holds_splits=True,
        holds_provenance=True,
    ),
    "yolo": Writer(
        "YOLO (ultralytics)",
        ["image"],
        write_ultralytics,
        YOLO_CAVEATS,
        holds_splits=True,
        needs_sizes=True,
    ),
    "darknet": Writer(
        "YOLO (darknet)",
        ["image"],
        write_darknet,
        YOLO_CAVEATS,
        holds_splits=True,
        needs_sizes=True,
    ),
    "voc": Writer(
        "Pascal VOC",
        ["image"],
        voc.write_voc,
        ["Ignore regions are left out.", "Corners are rounded to whole pixels."],
        holds_splits=True,
    ),
    "cvat": Writer(
        "CVAT for images",
        ["image"],
        write_cvat_images,
        [AS_IGNORE_CLASS, "Track ids are in the attribute track_id."],
        is_one_file=True,
        suffix=".xml",
        holds_splits=True,
    ),
    "cvat-video": Writer(
        "CVAT for video",
        ["image"],
        write_cvat_video,
        [AS_IGNORE_CLASS, *SEQUENCE_CAVEATS],
        holds_splits=True,
    ),
    "label-studio": Writer(
        "Label Studio JSON",
        ["image"],
        write_label_studio,
        [AS_IGNORE_CLASS, "Track ids are in the number track_id."],
        holds_splits=True,
        needs_sizes=True,
    ),
    "mot": Writer(
        "MOT",
        ["image"],
        mot.write_mot,
        ["Of the attributes, only visibility is kept.", *SEQUENCE_CAVEATS],
        holds_splits=True,
    ),
    "kitti": Writer(
        "KITTI object, 2D",
        ["image"],
        write_flat_objects,
        ["Track ids are left out.", *FLAT_KITTI_CAVEATS],
        holds_splits=True,
    ),
    "kitti-tracking-2d": Writer(
        "KITTI tracking, 2D",
        ["image"],
        write_flat_tracks,
        [*FLAT_KITTI_CAVEATS, *SEQUENCE_CAVEATS],
        holds_splits=True,
    ),
    "kitti-object": Writer(
        "KITTI object",
        ["lidar"],
        write_kitti_object,
        ["Track ids and ego poses are left out.", *KITTI_CAVEATS],
    ),
    "kitti-tracking": Writer(
        "KITTI tracking",
        ["lidar"],
        write_kitti_tracking,
        [
            "Other readers cannot tell an unchecked frame of a scene from an empty one.",
            *KITTI_CAVEATS,
        ],
    ),
    "nuscenes": Writer(
        "nuScenes",
        ["lidar"],
        write_nuscenes,
        [
            "Ignore regions and sweeps are left out.",
            "Frames with no pose lie at the world's origin; those with no time are 0.1 s apart.",
            "Attributes with values, but for visibility, are in a field that others do not read.",
            "A track whose class changes becomes one instance for each class.",
        ],
    ),
    "openlabel": Writer(
        "ASAM OpenLABEL",
        ["image", "lidar"],
        write_openlabel,
        [
            "Ignore regions are objects of the type ignore_region.",
            "A track whose class changes becomes one object for each class.",
        ],
        is_one_file=True,
    ),
    "replay": Writer(
        "Replay set",
        ["image", "lidar"],
        replay_layout.write_replay,
        [
            "Attributes are left out.",
            "A detector that did not run on a frame seems to have found nothing there.",
        ],
        needs_detections=True,
        needs_sizes=True,
    ),
}
