"""nuScenes' tables, result files and mmdet3d's info files, matched to a project's frames."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from fuselabel.errors import InputError
from fuselabel.formats.dataset import LabelledFrame, LabelledObject
from fuselabel.formats.files import opening_of, read_json
from fuselabel.formats.matching import token_of
from fuselabel.formats.nuscenes import info
from fuselabel.formats.nuscenes.boxes import WorldBox, to_lidar
from fuselabel.formats.nuscenes.tables import SampleData, Tables, is_version_folder
from fuselabel.formats.poses import quarter_turn
from fuselabel.formats.reading import Reading
from fuselabel.geometry import Floats

SAME_PLACE_METRES = 0.01


class Result(WorldBox, gc=False, kw_only=True):
    detection_name: str = ""
    detection_score: float | None = None
    tracking_name: str = ""
    tracking_score: float | None = None


class Results(msgspec.Struct):
    results: dict[str, list[Result]]


def is_annotation_table(path: Path) -> bool:
    return path.name == "sample_annotation.json"


def is_result_file(path: Path) -> bool:
    opening = opening_of(path, ".json")
    return b'"results"' in opening and (b'"sample_token"' in opening or b'"meta"' in opening)


def read_tables(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    for path in paths:
        with reading.of(path):
            if not is_version_folder(path.parent):
                raise InputError("it needs the other tables beside it; import their whole folder")
            tables = Tables(path.parent, reading.notes)
            if not tables.has_labels:
                raise InputError("it holds no annotations")
            yield from _table_frames(reading, path, tables)


def read_results(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    for path in paths:
        with reading.of(path):
            for token, results in read_json(path, Results).results.items():
                with reading.of(path, f"sample {token}"):
                    if frame := reading.frames.of_token(token):
                        yield replace(frame, objects=_detections(reading, frame, token, results))
                    else:
                        reading.no_frame_for(path)


def read_infos(reading: Reading, paths: Sequence[Path]) -> Iterator[LabelledFrame]:
    for path in paths:
        with reading.of(path):
            content = read_json(path, info.Info)
            if not content.is_labelled:
                raise InputError("it has no labels, as in a test split")
            for entry in content.data_list:
                frame = _find(reading, entry.token, entry.lidar_points.lidar_path)
                if frame is None:
                    reading.no_frame_for(path)
                elif entry.instances is not None:
                    objects = info.objects_of(
                        content,
                        entry.instances,
                        frame.quarter_turns,
                        reading.classes,
                        reading.notes,
                    )
                    yield replace(frame, objects=objects)


def _find(reading: Reading, token: str, file_name: str) -> LabelledFrame | None:
    return reading.frames.of_token(token) or reading.frames.of_file(file_name)


def _table_frames(reading: Reading, path: Path, tables: Tables) -> Iterator[LabelledFrame]:
    for scene, samples in tables.scene_samples.items():
        tracks = tables.tracks_of(scene)
        for sample in samples:
            with reading.of(path, f"sample {sample.token}"):
                data = tables.main_scan(sample)
                if frame := _find(reading, sample.token, data.filename):
                    pose = _world_from_lidar(tables, data, frame)
                    objects = tables.objects_of(sample, pose, tracks, reading.classes)
                    yield replace(frame, objects=objects)
                else:
                    reading.no_frame_for(path)


def _world_from_lidar(tables: Tables, data: SampleData, frame: LabelledFrame) -> Floats:
    """A frame's own pose says how its scan was turned, if it is in the tables' world."""
    world_from_file = tables.world_from_ego(data) @ tables.ego_from_sensor(data)
    own = frame.world_from_lidar
    if own is not None and np.allclose(own[:3, 3], world_from_file[:3, 3], 0, SAME_PLACE_METRES):
        return own
    return world_from_file @ quarter_turn(-frame.quarter_turns)


def _detections(
    reading: Reading, frame: LabelledFrame, token: str, results: Sequence[Result]
) -> list[LabelledObject]:
    pose = frame.world_from_lidar
    # Our own export puts a frame that has no pose at the world's origin.
    if pose is None and token != token_of(frame.name):
        raise InputError("nuScenes' boxes lie in the world's frame, and this frame has no ego pose")
    boxes = to_lidar(results, np.eye(4) if pose is None else pose, reading.notes)
    objects = []
    for result, box in zip(results, boxes.tolist(), strict=True):
        name = result.detection_name or result.tracking_name
        score = result.detection_score if result.detection_name else result.tracking_score
        if not name or score is None:
            raise InputError("a box lacks its detection_name or its detection_score")
        objects.append(LabelledObject(reading.classes.label(name), box, {}, score=score))
    reading.notes.add("Velocities, attributes and track ids of detections are not kept")
    return objects
