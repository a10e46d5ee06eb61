"""The fitted model as data, and what it or the prior says of candidates."""

import io
from typing import Any, NamedTuple

import msgspec
import numpy as np
from scipy.special import expit

from fuselabel.fusion.data import Bank, Frame
from fuselabel.fusion.headings import CONTESTED_SHARE
from fuselabel.fusion.learned.candidates import Candidates
from fuselabel.fusion.learned.features import (
    PRIOR_WEIGHTS,
    Features,
    Hypotheses,
    general_terms,
)
from fuselabel.fusion.learned.forest import Forest, evaluate
from fuselabel.fusion.learned.pool import Pool, line_up
from fuselabel.fusion.settings import FusionSettings
from fuselabel.geometry import Floats, Ints, Mask
from fuselabel.geometry.offsets import shift_boxes

FORMAT = 5
"""Raise it whenever the features change: stored models are then ignored until the next fit."""
LARGEST_SHIFT = 0.25


class Predictor(NamedTuple):
    weights: Floats
    forest: Forest

    def predict(self, terms: Floats, traits: Floats) -> Floats:
        return terms @ self.weights + evaluate(*self.forest, traits)


class Chance(NamedTuple):
    predictor: Predictor
    class_offsets: Floats
    """By class id. The last is 0, and stands for classes added since."""

    def predict(self, terms: Floats, traits: Floats, labels: Ints) -> Floats:
        logits = self.predictor.predict(terms, traits)
        return expit(logits + self.class_offsets.take(labels, mode="clip"))


class Predictors(NamedTuple):
    real: Chance
    fits: Chance
    label: Predictor
    shifts: list[Predictor]
    """One for each box column."""


class ScenePredictors(NamedTuple):
    real: Chance
    fits: Chance


class Model(msgspec.Struct, frozen=True, eq=False):
    """Everything that is refitted in the background."""

    detectors: tuple[int, ...] = ()
    line_ups: tuple[tuple[bool, ...], ...] = ()
    """Each `line_up` that the fit saw enough of."""
    predictors: Predictors | None = None
    cut_offs: Floats | None = None
    """See `risk_cut_offs`."""
    scene_predictors: ScenePredictors | None = None
    scene_cut_offs: Floats | None = None

    def predictors_for(self, frame: Frame, bank: Bank) -> Predictors | None:
        """None where the fit never saw such evidence. The counts then carry fusion alone."""
        known = bank.ids == self.detectors and line_up(frame, bank) in self.line_ups
        return self.predictors if known else None

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode((FORMAT, self), enc_hook=_pack_array)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        version, content = msgspec.msgpack.decode(data, type=tuple[int, msgspec.Raw])
        if version != FORMAT:
            return cls()
        return msgspec.msgpack.decode(content, type=cls, dec_hook=_unpack_array)


def _pack_array(array: Floats | Ints) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def _unpack_array(_: type, data: bytes) -> Any:
    return np.load(io.BytesIO(data), allow_pickle=False)


class Beliefs(NamedTuple):
    boxes: Floats
    real: Floats
    """The chance that the candidate adds an object to the surer ones."""
    fits: Floats
    """The chance that its box then needs no moving."""
    classes: Ints
    class_chances: Floats
    dissent: Floats
    """How much of the evidence is against a cuboid's heading."""

    @property
    def risk(self) -> Floats:
        """The chance that the box needs any correction."""
        return 1 - self.real * self.fits * self.class_chances[:, 0]

    @property
    def contested(self) -> Mask:
        return self.dissent >= CONTESTED_SHARE

    @property
    def urgency(self) -> Floats:
        """What flags are ranked by. No overlap shows a wrong heading, so `risk` leaves it out."""
        return np.maximum(self.risk, self.contested * (1 + self.dissent) / 2)

    def worth_showing(self, costs: FusionSettings) -> Mask:
        """Whether showing the box is expected to save more time than it wastes."""
        relabelling = costs.wrong_class_seconds * (1 - self.class_chances[:, 0])
        fixing = self.fits * relabelling + (1 - self.fits) * costs.loose_seconds
        return self.real * (costs.missed_seconds - fixing) > (1 - self.real) * costs.false_seconds


def prior_beliefs(found: Candidates, pool: Pool) -> Beliefs:
    real, fits = expit(general_terms(found, pool) @ PRIOR_WEIGHTS).T
    return Beliefs(found.boxes, real, fits, found.classes, found.class_chances, found.dissent)


def _shifted_boxes(boxes: Floats, features: Features, shifts: list[Predictor]) -> Floats:
    offsets = np.empty(boxes.shape)
    for column, shift in enumerate(shifts):
        offsets[:, column] = shift.predict(features.box_terms[column], features.box_traits)
    return shift_boxes(boxes, offsets.clip(-LARGEST_SHIFT, LARGEST_SHIFT))


def fitted_beliefs(
    found: Candidates, features: Features, hypotheses: Hypotheses, predictors: Predictors
) -> Beliefs:
    chances = found.class_chances.copy()
    logits = predictors.label.predict(hypotheses.logits[:, None], hypotheses.traits)
    chances[hypotheses.candidates, hypotheses.places] = expit(logits)
    unlisted = 1 - found.class_chances.sum(axis=1, keepdims=True)
    chances /= chances.sum(axis=1, keepdims=True) + unlisted
    ranking = np.arange(len(chances))[:, None], (-chances).argsort(axis=1, kind="stable")
    return Beliefs(
        boxes=_shifted_boxes(found.boxes, features, predictors.shifts),
        real=predictors.real.predict(features.terms, features.traits, found.labels),
        fits=predictors.fits.predict(features.terms, features.traits, found.labels),
        classes=found.classes[ranking],
        class_chances=chances[ranking],
        dissent=found.dissent,
    )
