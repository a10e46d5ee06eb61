"""Proposes which of a project's classes each of a detector's class names means."""

import re
from collections.abc import Sequence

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
}


def match_classes(names: Sequence[str], targets: Sequence[str]) -> list[int | None]:
    """Return each name's index in `targets`: the same name, else another spelling, else None."""
    forms = (str, _spelling, _meaning)
    indexes = [{form(t): i for i, t in reversed(list(enumerate(targets)))} for form in forms]
    return [
        next(
            (
                index[form(name)]
                for form, index in zip(forms, indexes, strict=True)
                if form(name) in index
            ),
            None,
        )
        for name in names
    ]


def _spelling(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.casefold())


def _meaning(name: str) -> str:
    spelling = _spelling(name)
    return SYNONYMS.get(spelling, spelling)
