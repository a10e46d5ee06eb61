"""What every reader of label and result files works with."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from fuselabel.errors import InputError
from fuselabel.formats.dataset import Kind, Notes
from fuselabel.formats.files import name_below
from fuselabel.formats.matching import FrameFinder
from fuselabel.formats.vocabulary import Classes


@dataclass
class Reading:
    folder: Path
    """Files are named from here, and nothing outside it is opened."""
    files: Sequence[Path]
    frames: FrameFinder
    kind: Kind = "lidar"
    wants_scores: bool = False
    classes: Classes = field(default_factory=Classes)
    notes: Notes = field(default_factory=Notes)
    unmatched: Counter[str] = field(default_factory=Counter)
    """By file, how many of its frames the project lacks."""
    errors: list[tuple[str, str]] = field(default_factory=list)
    detector: str | None = None
    """Whose boxes to take from a file that holds several detectors'."""
    project_classes: Sequence[str] = ()
    """For files that only number their classes, as this project's exports do."""
    project_class_ids: Sequence[int] | None = None
    """As `Writing.class_ids`."""
    invents_frames: bool = False
    """With no project to match, a frame is made from what the label file says of it."""
    default_size: tuple[int, int] | None = None
    """For such a frame, if neither the file nor a photo gives its size."""

    @contextmanager
    def of(self, path: Path, part: str = "") -> Iterator[None]:
        """A bad file, or a bad part of one, costs only itself."""
        try:
            yield
        except InputError as error:
            message = f"{part}: {error}" if part else str(error)
            self.errors.append((name_below(self.folder, path), message))

    def no_frame_for(self, path: Path, count: int = 1) -> None:
        if count:
            self.unmatched[name_below(self.folder, path)] += count
