"""The ways of proposing boxes that a replay can compare."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from fuselabel.formats.replay_set import ReplaySet
from fuselabel.fusion import FusionSettings
from fuselabel.fusion.settings import Combiner
from fuselabel.replay.baselines import best_choice, copy_last, one_detector, with_tuned_detectors
from fuselabel.replay.runner import Step, simulate

DEFAULT_METHOD = "learned"


class Method(NamedTuple):
    run: Callable[[], Iterator[Step]]
    uses_hindsight: bool


def list_methods(
    data: ReplaySet, order: Sequence[int], combiner: Combiner, in_scenes: bool
) -> dict[str, Method]:
    vote = FusionSettings(method="vote", combiner=combiner)
    tuned = cache(lambda: with_tuned_detectors(data, order))

    def alone(detector_id: int) -> Method:
        return Method(lambda: one_detector(tuned(), order, detector_id), True)

    def fused(source: Callable[[], ReplaySet], settings: FusionSettings) -> Method:
        return Method(
            lambda: simulate(source(), order, settings, in_scenes=in_scenes), source is tuned
        )

    methods = {f"det-{name}": alone(d) for d, name in enumerate(data.detector_names)}
    if in_scenes:
        methods["copy-last"] = Method(lambda: copy_last(data, order), False)
    return methods | {
        "vote": fused(lambda: data, vote),
        "tuned-vote": fused(tuned, vote),
        DEFAULT_METHOD: fused(lambda: data, FusionSettings()),
        "best-choice": Method(lambda: best_choice(data, order), True),
    }
