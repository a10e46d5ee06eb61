"""A small project whose frames hold one object of each kind that the editor treats differently."""

from tests.browser.editor_driver import Editor
from tests.support.api import detection

CAR = [40.125, 300.375, 180.625, 400.875]
PERSON = [480, 150, 540, 330]
DISPUTED = [260, 120, 420, 260]
DISPUTED_BY_C = [266, 126, 426, 266]
OUTVOTED = [60, 40, 140, 120]
EMPTY_SPOT = (330, 420)
NEW_BOX = [240, 330, 400, 440]

AGREED = [detection("car", CAR, 0.97), detection("person", PERSON, 0.96)]
DETECTIONS = {
    "a": [*AGREED, detection("truck", DISPUTED, 0.93), detection("person", OUTVOTED, 0.31)],
    "b": [*AGREED, detection("car", DISPUTED, 0.92)],
    "c": [*AGREED, detection("person", DISPUTED_BY_C, 0.91)],
}


class Street:
    def __init__(self, api, frames=3, **project):
        self.api = api
        # The vote, because what it shows and flags can be told from the detections alone.
        self.id = api.create_project(fusion={"method": "vote"}, **project)
        self.frames = api.add_frames(self.id, [DETECTIONS] * frames)

    def edit(self, page):
        """Opens the first frame."""
        return Editor(page).open(self.id, self.frames[0])

    def stored(self, index=0):
        """The frame's task, as the server has it."""
        return self.api.open(self.frames[index])

    def draft(self, index=0):
        return self.stored(index)["draft"]["objects"]

    def submitted(self, index=0):
        task = self.stored(index)
        assert task["frame"]["revision"] > 0
        return task["objects"]

    def statuses(self):
        return [frame["status"] for frame in self.api.frames(self.id)]


def near(objects, box, within=1):
    """The one object with about this box, or None."""
    found = [
        entry
        for entry in objects
        if all(abs(a - b) <= within for a, b in zip(entry["box"], box, strict=True))
    ]
    assert len(found) <= 1, found
    return found[0] if found else None


def shifted(box, dx, dy):
    return [box[0] + dx, box[1] + dy, box[2] + dx, box[3] + dy]
