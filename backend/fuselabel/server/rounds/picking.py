"""Turns a project into the pool that the strategies take, and their answer into a round."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select, true

from fuselabel import selection
from fuselabel.errors import ConflictError
from fuselabel.geometry import Ints
from fuselabel.server.database.connection import Database
from fuselabel.server.embeddings.models import Embedder
from fuselabel.server.embeddings.pool import Pool, load_pool
from fuselabel.server.embeddings.texts import embed_texts
from fuselabel.server.explore.clusters import clusters_of
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.projects.setup import Setup, load_setup
from fuselabel.server.rounds.balance import weigh
from fuselabel.server.rounds.census import (
    Boxes,
    Census,
    Cover,
    columns_of,
    is_detected,
    load_boxes,
    take_census,
)
from fuselabel.server.rounds.checks import check_round, classes_left_out
from fuselabel.server.rounds.fusing import with_fused
from fuselabel.server.rounds.schemas import Outcome, RoundSettings

TEXT_WAITS, WAIT_SECONDS = 30, 10


@dataclass(eq=False)
class Picker:
    """Computes one round from one moment of the project. It holds no transaction while it works."""

    database: Database
    setup: Setup
    settings: RoundSettings
    report: Callable[[str], None]
    census: Census
    boxes: Boxes
    photos: Pool | None
    outcome: Outcome

    def __post_init__(self) -> None:
        self.units = self.census.units(self.settings.unit)
        counted = self.census.in_scene | (self.settings.unit == "frames")
        # One more item, always taken, holds the frames that are not left. So a scene is judged by
        # the frames that it would bring, and its labelled ones count as seen.
        seen = self.units.max() + 1
        self.items = np.where(self.census.left & counted, self.units, seen)
        self.taken = ~np.isin(np.arange(seen + 1), self.items[self.items != seen])
        total = len(np.unique(self.units[counted]))
        percent = Decimal(str(self.settings.percent or 0))
        self.budget = self.settings.count or math.ceil(percent * total / 100)
        self.covers: dict[int, int] = {}
        self.named_images: Boxes | None = None
        if loose := np.count_nonzero(self.census.left & ~counted):
            self.outcome.notes.append(f"Passed over, as they are in no scene: {loose:,} frames.")

    def pick(self) -> list[Cover]:
        strategies = {
            "default": self._mixed,
            "open-world": self._open_world,
            "closed-world": self._closed_world,
            "random": self._random,
        }
        picked, unit = strategies[self.settings.strategy](), self.settings.unit
        if not len(picked):
            raise ConflictError(f"This strategy finds nothing to pick among the {unit} left.")
        if len(picked) < self.budget:
            self.outcome.notes.append(
                f"Only {len(picked):,} of the {self.budget:,} {unit} asked for could be picked."
            )
        first_rows = np.unique(self.units, return_index=True)[1]
        rows = self.census.with_their_units(first_rows[picked], unit)
        if balance := weigh(self.census, self.boxes, rows):
            self.outcome.balance, self.outcome.balance_of = balance, "detections"
        elif self.named_images:
            self.outcome.balance = weigh(self.census, self.named_images, rows)
            self.outcome.balance_of = "text"
        return self.census.with_covers(rows, unit, self.covers)

    def _random(self) -> Ints:
        return selection.pick_random(selection.Pool(self.taken), self.budget, self.settings.seed)

    def _mixed(self) -> Ints:
        boxes, items = self.boxes, self._items_of(self.boxes.frame_ids)
        pool = selection.Pool(
            self.taken,
            self._images() if self.photos else None,
            selection.Objects(items, boxes.labels, boxes.confidence),
            np.bincount(items, boxes.flagged, len(self.taken)).astype(np.float64),
        )
        self.outcome.used = [signal.replace("_", " ") for signal in pool.signals]
        if "rare_classes" in pool.signals:
            self._note_missing(self.census.rows_of(boxes.known), "no detections yet")
        if not pool.signals:
            self.outcome.notes.append("With no embeddings and no detections, the pick is random.")
        self.report("Picking")
        return selection.pick_mixed(pool, self.budget, self.settings.seed)

    def _open_world(self) -> Ints:
        assert self.photos
        pool = selection.Pool(self.taken, self._images())
        self.report(f"Clustering {len(self.photos):,} images")
        clusters = clusters_of(
            self.database, project_id=self.setup.id, pool=self.photos, threshold=self._threshold()
        )
        self.outcome.used = ["clusters"]
        self._cover_with(-np.bincount(clusters)[clusters])
        return selection.pick_open_world(pool, clusters, self.budget, self.settings.seed)

    def _closed_world(self) -> Ints:
        assert self.photos
        settings, class_ids = self.settings, np.array(self.setup.bank.classes)
        pool, texts = selection.Pool(self.taken, self._images()), self._class_texts()
        is_left_out = np.isin(class_ids, list(classes_left_out(self.setup, settings)))
        classes = selection.classify(self.photos.vectors, texts, settings.classes_per_image)
        self._cover_with(np.count_nonzero(~is_left_out[classes], axis=1))
        frame_ids = np.repeat(self.photos.frame_ids, classes.shape[1])
        sure = np.ones(len(frame_ids))
        self.named_images = Boxes(
            np.unique(frame_ids), frame_ids, class_ids[classes.ravel()], sure == 0, sure
        )
        self.outcome.used = ["class names", "clusters"]
        self.report(f"Clustering {len(self.photos):,} images by class")
        return selection.pick_closed_world(
            pool,
            texts,
            self._threshold(),
            self.budget,
            settings.seed,
            np.flatnonzero(is_left_out).tolist(),
            settings.classes_per_image,
        )

    def _class_texts(self) -> NDArray[np.float32]:
        prompts = [selection.PROMPT.format(name.replace("_", " ")) for name in self.setup.prompts]
        # Reporting between short waits lets a cancelled round make way for the next.
        for _ in range(TEXT_WAITS):
            self.report("Embedding the classes' names")
            texts = embed_texts(
                self.database, project_id=self.setup.id, texts=prompts, wait_seconds=WAIT_SECONDS
            )
            if texts is not None:
                return texts
        raise ConflictError("No model worker has embedded the classes' names. Is one running?")

    def _images(self) -> selection.Images:
        assert self.photos
        self._note_missing(self.census.rows_of(self.photos.frame_ids), "no embedding")
        return selection.Images(self.photos.vectors, self._items_of(self.photos.frame_ids))

    def _threshold(self) -> float:
        assert self.photos
        given = self.settings.threshold
        threshold = selection.suggest_threshold(self.photos.vectors) if given is None else given
        self.outcome.threshold = threshold
        return threshold

    def _cover_with(self, appeal: Ints) -> None:
        """Show each pick by the image that has the most `appeal`, the first if several tie."""
        assert self.photos
        rows = self.census.rows_of(self.photos.frame_ids)
        order = np.lexsort((-appeal, ~self.census.left[rows]))
        best = order[np.unique(self.units[rows[order]], return_index=True)[1]]
        self.covers = dict(
            zip(rows[best].tolist(), self.photos.cameras[best].tolist(), strict=True)
        )

    def _note_missing(self, known_rows: Ints, lack: str) -> None:
        left = np.count_nonzero(self.census.left)
        if missing := left - np.count_nonzero(self.census.left[np.unique(known_rows)]):
            self.outcome.notes.append(f"Of the {left:,} frames left, {missing:,} had {lack}.")

    def _items_of(self, frame_ids: Ints) -> Ints:
        return self.items[self.census.rows_of(frame_ids)]


def read_project(
    database: Database, *, project_id: int, settings: RoundSettings, report: Callable[[str], None]
) -> Picker:
    """Only the default needs confidences, so the others take what the grid has fused already."""
    report("Reading the pool")
    afresh = settings.strategy == "default"
    with database.snapshot() as session:
        setup = load_setup(session, project_id=project_id)
        check_round(session, setup=setup, settings=settings)
        census = take_census(session, project_id=project_id)
        is_stored = Frame.status == FrameStatus.DONE if afresh else true()
        stored = load_boxes(session, setup=setup, where=is_stored)
        detected = select(Frame.id).where(Frame.project_id == project_id, is_detected(setup))
        unfused = np.setdiff1d(np.array(columns_of(session, detected)[0], np.int64), stored.known)
        photos = (
            None if settings.strategy == "random" else load_pool(session, project_id=project_id)
        )
        embedder = session.get(Embedder, project_id) if photos else None
    boxes = with_fused(database, setup=setup, stored=stored, frame_ids=unfused, report=report)
    outcome = Outcome(unit=settings.unit, embedder=embedder.spec if embedder else None)
    return Picker(database, setup, settings, report, census, boxes, photos, outcome)
