"""Stored frames in the neutral model."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import msgspec
import numpy as np
from sqlalchemy import ColumnElement, LargeBinary, exists, func, null, select, type_coerce
from sqlalchemy.orm import Session

from fuselabel.formats.dataset import FrameCamera, Kind, LabelledFrame, LabelledObject, Notes
from fuselabel.formats.writing import Scene
from fuselabel.server.batching import batches
from fuselabel.server.exports.additions import add_detections, add_provenance
from fuselabel.server.exports.schemas import ExportOptions
from fuselabel.server.exports.selection import chosen_classes, chosen_frames, split_of
from fuselabel.server.frames.models import Frame
from fuselabel.server.frames.rig import calibration_of
from fuselabel.server.imports.models import ImportedFrame
from fuselabel.server.labelling.models import Revision
from fuselabel.server.labelling.revisions import IS_LATEST
from fuselabel.server.projects.setup import Setup
from fuselabel.server.scenes.order import SCENE_ORDER

FRAMES_PER_READ = 500
IMAGE_ID = select(ImportedFrame.image_id).filter_by(frame_id=Frame.id).scalar_subquery()
_PACKED_OBJECTS = type_coerce(
    select(Revision.objects).where(IS_LATEST).correlate(Frame).scalar_subquery(), LargeBinary
)


class _Stored(LabelledObject, frozen=True, gc=False):
    """Decoding a revision straight into these takes a third of the time of going through dicts."""

    label: int | None = msgspec.field(name="class_id")
    box: tuple[float, ...]
    attributes: dict[str, Any]


_decode = msgspec.msgpack.Decoder(list[_Stored]).decode


def frame_columns(kind: Kind) -> list[Any]:
    rig = [Frame.cameras, Frame.world_from_lidar, Frame.extra]
    return [
        *(Frame.id, Frame.name, Frame.width, Frame.height, Frame.media_id),
        *(Frame.scene, Frame.scene_index, Frame.timestamp),
        *(rig if kind == "lidar" else [null().label(column.key) for column in rig]),
    ]


def as_labelled(row: Sequence[Any], objects: Sequence[LabelledObject] = ()) -> LabelledFrame:
    frame_id, name, width, height, media, scene, index, timestamp, cameras, pose, extra, *_ = row
    return LabelledFrame(
        frame_id,
        name,
        width,
        height,
        objects,
        media,
        scene,
        index,
        timestamp,
        [
            FrameCamera(c["name"], c["media"], c["width"], c["height"], calibration_of(c))
            for c in cameras or ()
        ],
        None if pose is None else np.array(pose),
        extra,
    )


class ChosenFrames:
    """The frames of one export, read as often as its writer asks. The session is a snapshot."""

    def __init__(
        self, session: Session, setup: Setup, options: ExportOptions, *, with_detections: bool
    ) -> None:
        self.session, self.setup, self.options = session, setup, options
        self.with_detections = with_detections
        self.condition = chosen_frames(session, setup=setup, options=options)
        self.classes = chosen_classes(setup, options)
        has_id = ImportedFrame.project_id == setup.id, ImportedFrame.image_id.is_not(None)
        self.has_imported_ids = bool(session.scalar(select(exists().where(*has_id))))
        self.splits = Counter[str](dict.fromkeys(options.splits, 0))
        self.sizes = self._count()
        self._held: dict[bool, tuple[Sequence[str], dict[str | None, list[LabelledFrame]]]] = {}

    def __len__(self) -> int:
        return sum(self.sizes.values())

    def scenes(self) -> list[Scene]:
        names = [name for name in self.sizes if name is not None]
        totals: dict[str | None, int] = {}
        for batch in batches(names):
            query = select(Frame.scene, func.count()).filter_by(project_id=self.setup.id)
            query = query.where(Frame.scene.in_(batch)).group_by(Frame.scene)
            totals.update(self.session.execute(query).all())
        runs, run, room = dict[str | None, list[str]](), list[str](), FRAMES_PER_READ
        for name in (name for name in names if self.sizes[name] <= FRAMES_PER_READ):
            if self.sizes[name] > room:
                run, room = [], FRAMES_PER_READ
            run.append(name)
            runs[name], room = run, room - self.sizes[name]
        return [
            Scene(name, totals.get(name, size) - size, partial(self._frames, name, runs.get(name)))
            for name, size in self.sizes.items()
        ]

    def remark(self, notes: Notes) -> None:
        if self.classes:
            notes.add(f"Only the objects of {', '.join(self.options.classes)} are kept")
        for name, count in self.splits.items():
            if self.sizes and not count and not self.options.subset:
                notes.add(f"No scene falls in {name}; the shares are met only over many scenes")

    def _count(self) -> dict[str | None, int]:
        query = select(Frame.scene, func.count()).where(self.condition).group_by(Frame.scene)
        sizes: dict[str | None, int] = dict(
            self.session.execute(query.order_by(func.min(Frame.id))).all()
        )
        if not self.options.splits:
            return sizes
        for scene, size in sizes.items():
            if scene is None:
                alone = select(Frame.name).where(self.condition, Frame.scene.is_(None))
                names = self.session.scalars(alone.execution_options(yield_per=FRAMES_PER_READ))
                parts = Counter[str](split_of(name, self.options) for name in names)
            else:
                parts = Counter({split_of(scene, self.options): size})
            if subset := self.options.subset:
                parts = Counter({subset: parts[subset]})
            self.splits.update(parts)
            sizes[scene] = parts.total()
        return {scene: size for scene, size in sizes.items() if size}

    def _frames(
        self, scene: str | None, run: Sequence[str] | None, *, with_objects: bool = True
    ) -> Iterator[LabelledFrame]:
        """Short scenes are read in a `run` with their neighbours, as a query each would be slow."""
        if run is None:
            order = (Frame.id,) if scene is None else SCENE_ORDER
            return self._read(Frame.scene == scene, order, with_objects)
        if with_objects not in self._held or self._held[with_objects][0] is not run:
            by_scene = defaultdict(list)
            for frame in self._read(Frame.scene.in_(run), SCENE_ORDER, with_objects):
                by_scene[frame.scene].append(frame)
            self._held[with_objects] = run, by_scene
        return iter(self._held[with_objects][1][scene])

    def _read(
        self, where: ColumnElement[bool], order: Sequence[Any], with_objects: bool
    ) -> Iterator[LabelledFrame]:
        more = [
            IMAGE_ID if self.has_imported_ids else null().label("image_id"),
            _PACKED_OBJECTS if with_objects else null().label("objects"),
        ]
        query = select(*frame_columns(self.setup.project.kind), *more).where(self.condition, where)
        query = query.order_by(*order).execution_options(yield_per=FRAMES_PER_READ)
        with self.session.connection().execute(query) as result:
            for rows in result.partitions():
                frames = [as_labelled(row, _decode(row[-1]) if row[-1] else ()) for row in rows]
                if self.has_imported_ids:
                    for frame, row in zip(frames, rows, strict=True):
                        frame.imported_id = row[-2]
                if self.options.splits:
                    frames = self._split(frames)
                if with_objects:
                    self._complete(frames)
                yield from frames

    def _split(self, frames: list[LabelledFrame]) -> list[LabelledFrame]:
        for frame in frames:
            frame.split = split_of(frame.scene or frame.name, self.options)
        return [frame for frame in frames if self.options.subset in (None, frame.split)]

    def _complete(self, frames: list[LabelledFrame]) -> None:
        if self.options.provenance:
            add_provenance(self.session, setup=self.setup, frames=frames)
        if self.with_detections:
            add_detections(self.session, setup=self.setup, frames=frames, classes=self.classes)
        if self.classes:
            kept = {None, *self.classes}
            for frame in frames:
                frame.objects = [entry for entry in frame.objects if entry.label in kept]
