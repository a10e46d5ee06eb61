"""Proposes which of a project's classes each of a detector's class names means."""

import re
from collections.abc import Callable, Sequence

# Public data sets, and so public models, spell the same classes in several ways.
SYNONYMS = {
    "aeroplane": "airplane",
    "plane": "airplane",
    "bike": "bicycle",
    "motorbike": "motorcycle",
    "sofa": "couch",
    "tvmonitor": "tv",
    "television": "tv",
    "pedestrian": "person",
    "people": "person",
    "lorry": "truck",
    "mobilephone": "cellphone",
    "hairdryer": "hairdrier",
    "doughnut": "donut",
    "human.pedestrian.adult": "person",
    "vehicle.bus.rigid": "bus",
    "vehicle.construction": "constructionvehicle",
}
# nuScenes puts a category before each name, as in vehicle.car.
CATEGORY = re.compile(r"^(vehicle|movableobject|staticobject)\.")
# Where a lidar project lacks the class itself. There a two-wheeler's cuboid holds its rider too.
NEXT_BEST = {
    "cyclist": "bicycle",
    "bicycle": "cyclist",
    "car": "vehicle",
    "truck": "vehicle",
    "bus": "vehicle",
}


def propose_map(
    kind: str, names: Sequence[str], targets: Sequence[str], is_lidar: bool = False
) -> list[int | None]:
    """Classifiers name finer classes, as in "tabby, tabby cat": any alias or its noun will do."""
    if is_lidar:
        best = match_classes(names, targets)
        next_best = match_classes([NEXT_BEST.get(_meaning(name), name) for name in names], targets)
        return [b if a is None else a for a, b in zip(best, next_best, strict=True)]
    if kind != "classifier":
        return match_classes(names, targets)
    aliases = [[alias for alias in name.split(",") if alias.strip()] for name in names]
    forms = [[*own, *(alias.split()[-1] for alias in own)] for own in aliases]
    words = list({form for own in forms for form in own})
    found = dict(zip(words, match_classes(words, targets), strict=True))
    return [next((found[form] for form in own if found[form] is not None), None) for own in forms]


def stands_in(name: str, target: str) -> bool:
    """Whether `target` is only the next best to what `name` means."""
    return NEXT_BEST.get(_meaning(name)) == _meaning(target)


def match_classes(names: Sequence[str], targets: Sequence[str]) -> list[int | None]:
    """Return each name's index in `targets`: the same name, else another spelling, else None."""
    matches: list[int | None] = [None] * len(names)
    # Closer forms come later, and so overrule; among equals the first target wins.
    forms: list[Callable[[str], str]] = [_meaning, _spelling, str]
    for form in forms:
        index = {form(target): i for i, target in reversed(list(enumerate(targets)))}
        matches = [index.get(form(name), match) for name, match in zip(names, matches, strict=True)]
    return matches


def _spelling(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.casefold())


def _meaning(name: str) -> str:
    spelling = _spelling(name)
    return SYNONYMS.get(spelling, CATEGORY.sub("", spelling))
