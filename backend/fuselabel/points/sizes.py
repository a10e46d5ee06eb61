"""The usual length, width and height of things on roads, for classes with no boxes yet."""

import re

Size = tuple[float, float, float]

CAR = (4.3, 1.8, 1.55)
TRUCK = (7.5, 2.5, 3.0)
PEDESTRIAN = (0.75, 0.65, 1.73)
CYCLIST = (1.75, 0.65, 1.7)

# The last name that occurs in a class's name wins, so compounds follow their parts.
_SIZES: dict[tuple[str, ...], Size] = {
    ("vehicle", "car", "auto", "sedan", "taxi"): CAR,
    ("suv",): (4.7, 1.9, 1.75),
    ("van", "minivan", "pickup", "ambulance"): (5.1, 1.95, 2.1),
    ("truck", "lorry"): TRUCK,
    ("bus", "coach"): (11.0, 2.8, 3.4),
    ("trailer",): (11.0, 2.8, 3.8),
    ("tram", "train"): (16.0, 2.6, 3.5),
    ("construction vehicle", "vehicle construction", "excavator"): (6.4, 2.8, 3.2),
    ("forklift",): (3.0, 1.2, 2.1),
    ("pedestrian", "person", "people", "human", "adult", "worker"): PEDESTRIAN,
    ("child",): (0.5, 0.5, 1.3),
    ("person sitting",): (0.8, 0.6, 1.27),
    ("bicycle", "bike"): (1.7, 0.6, 1.2),
    ("motorcycle", "motorbike", "moped", "scooter"): (2.05, 0.8, 1.45),
    ("cyclist", "bicyclist", "motorcyclist", "rider"): CYCLIST,
    ("dog", "animal"): (0.8, 0.35, 0.6),
    ("cone", "trafficcone"): (0.4, 0.4, 0.8),
    ("barrier",): (0.55, 2.3, 1.0),
}
_PLACES_FOR_THINGS = (" rack", " stop", " lane", " sign", " crossing")


def common_size(name: str) -> Size | None:
    """By a class's name as data sets and people write it: `vehicle.car`, `TrafficCone`, `cars`."""
    words = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)).lower()
    if words.endswith(_PLACES_FOR_THINGS):
        return None
    for names, size in reversed(_SIZES.items()):
        if re.search(rf"\b({'|'.join(names)})(s|es)?\b", words):
            return size
    return None
