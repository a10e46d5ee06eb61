"""Every label format, by the name that requests and commands use for it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fuselabel.formats import coco, sustechpoints
from fuselabel.formats.dataset import Kind, LabelledFrame
from fuselabel.formats.kitti import reader as kitti
from fuselabel.formats.kitti.writer import write_kitti_object, write_kitti_tracking
from fuselabel.formats.nuscenes import reader as nuscenes
from fuselabel.formats.nuscenes.info import is_info
from fuselabel.formats.nuscenes.writer import write_nuscenes
from fuselabel.formats.openlabel.document import is_openlabel
from fuselabel.formats.openlabel.reader import read_openlabel
from fuselabel.formats.openlabel.writer import write_openlabel
from fuselabel.formats.reading import Reading
from fuselabel.formats.side_files import provenance_list, split_list
from fuselabel.formats.writing import File, Writing


@dataclass(frozen=True)
class Reader:
    title: str
    kinds: Sequence[Kind]
    claims: Callable[[Path], bool]
    read: Callable[[Reading, Sequence[Path]], Iterator[LabelledFrame]]
    is_results: bool = False
    """Whether it can hold only detections."""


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
    "kitti-tracking": Reader(
        "KITTI tracking", ["lidar"], kitti.is_tracking_file, kitti.read_tracking_files
    ),
    "kitti-object": Reader(
        "KITTI object", ["lidar"], kitti.is_object_file, kitti.read_object_files
    ),
}

KITTI_CAVEATS = (
    "One camera is kept: the one that looks ahead. 2D boxes are the cuboids' outlines in it.",
    "Of the attributes, only occlusion and truncation are kept.",
    "Ignore regions become DontCare boxes if they are in the camera's view.",
    "Spaces in class names become underscores.",
    "Frames that KITTI did not number get numbers; frames.csv has their names.",
)
WRITERS = {
    "coco": Writer(
        "COCO JSON", ["image"], coco.write_coco, ["Ignore regions are left out."], is_one_file=True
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
}
