"""The ways of proposing boxes that a replay can compare."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from fuselabel.formats.replay_set import ReplaySet
from fuselabel.fusion import FusionSettings
from fuselabel.fusion.settings import Combiner
from fuselabel.replay.baselines import best_choice, one_detector, with_tuned_detectors
from fuselabel.replay.runner import Step, simulate

DEFAULT_METHOD = "learned"


class Method(NamedTuple):
    run: Callable[[], Iterator[Step]]
    uses_hindsight: bool


def list_methods(data: ReplaySet, order: Sequence[int], combiner: Combiner) -> dict[str, Method]:
    vote = FusionSettings(method="vote", combiner=combiner)
    tuned = cache(lambda: with_tuned_detectors(data, order))

    def alone(detector_id: int) -> Method:
        return Method(lambda: one_detector(tuned(), order, detector_id), True)

    return {f"det-{name}": alone(d) for d, name in enumerate(data.detector_names)} | {
        "vote": Method(lambda: simulate(data, order, vote), False),
        "tuned-vote": Method(lambda: simulate(tuned(), order, vote), True),
        DEFAULT_METHOD: Method(lambda: simulate(data, order, FusionSettings()), False),
        "best-choice": Method(lambda: best_choice(data, order), True),
    }
