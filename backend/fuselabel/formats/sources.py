"""From someone's file, folder or archive to frames, whatever the format."""

import codecs
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from fuselabel.errors import InputError
from fuselabel.formats import images
from fuselabel.formats.archives import LABEL_SUFFIXES, unpack
from fuselabel.formats.catalogue import READERS, Reader
from fuselabel.formats.dataset import LabelledFrame
from fuselabel.formats.files import name_below, opening_of
from fuselabel.formats.folders import find_files
from fuselabel.formats.matching import AmbiguousError
from fuselabel.formats.reading import Reading

# Some labelling tools fill KITTI's score column with one of these.
NO_SCORES = (None, -1, 0, 1)
# These describe the folder that they lie in, and hold no boxes themselves.
DESCRIPTIONS = (".yaml", ".yml", ".data", ".names", ".ini")
FIRST_SIGNS = {".json": (b"{", b"["), ".xml": (b"<",)}
NOT_UTF8 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@dataclass(frozen=True)
class Source:
    folder: Path
    """Nothing outside it is opened."""
    files: list[Path]
    photos: list[Path]


def open_source(source: Path, scratch: Path, *, folder: Path, with_photos: bool = False) -> Source:
    """`source` lies in `folder`. If it is an archive, it is unpacked into `scratch`."""
    if source.is_dir():
        home = source
    elif unpack(source, scratch, with_photos=with_photos):
        home = folder = scratch
    elif source.suffix.lower() in DESCRIPTIONS:
        home = source.parent
    else:
        return Source(folder, [source], [])
    found = find_files(home, {*LABEL_SUFFIXES, ".gz", *(images.SUFFIXES if with_photos else ())})
    return Source(
        folder,
        [path for path in found if path.name.lower().endswith(LABEL_SUFFIXES)],
        [path for path in found if path.suffix.lower() in images.SUFFIXES],
    )


def claim_files(files: list[Path]) -> dict[str, list[Path]]:
    """Each file goes to the first format that knows it. In the catalogue's order."""
    claims = defaultdict(list)
    for path in files:
        if key := next((key for key, reader in READERS.items() if reader.claims(path)), None):
            claims[key].append(path)
    return {key: claims[key] for key in READERS if key in claims}


def recognise(
    name: str,
    reading: Reading,
    format_name: str | None = None,
    claims: dict[str, list[Path]] | None = None,
) -> tuple[Reader, list[Path]]:
    """The first format that claims any of the files. The others are named, not passed over."""
    readers = {key: reader for key, reader in READERS.items() if reading.kind in reader.kinds}
    if format_name is not None and format_name not in readers:
        raise InputError(f"format: {reading.kind} labels are read from {', '.join(readers)}")
    files = list(reading.files)
    claims = claim_files(files) if claims is None else claims
    if format_name and (claimed := list(filter(readers[format_name].claims, files))):
        return readers[format_name], _gathered(readers[format_name], claimed, files)
    if format_name:
        raise InputError(f"{name} holds no {readers[format_name].title} file.")
    if not claims:
        raise InputError(_why_unknown(name, reading, [reader.title for reader in readers.values()]))
    first, *others = sorted(
        claims,
        key=lambda key: (key not in readers, READERS[key].is_results != reading.wants_scores),
    )
    if first not in readers:
        kind = READERS[first].kinds[0]
        raise InputError(f"{READERS[first].title} is imported only into {kind} projects.")
    paths = _gathered(READERS[first], claims[first], files)
    for key in others:
        if key in readers and (first, key) != ("coco-results", "coco"):
            count = len({*claims[key]} - {*paths})
            reading.notes.add(
                f"{READERS[key].title} is left for an import of its own", "file", count
            )
    _report_damaged(reading, paths, {*paths}.union(*claims.values()))
    return READERS[first], paths


def _gathered(reader: Reader, claimed: list[Path], files: list[Path]) -> list[Path]:
    return reader.gather(claimed, files) if reader.gather else claimed


def _report_damaged(reading: Reading, paths: list[Path], known: set[Path]) -> None:
    """No format knows such a file, but it lies among those that are read."""
    places = {(path.parent, path.suffix.lower()) for path in paths}
    for path in reading.files if len(known) < len(reading.files) else ():
        is_among = path not in known and (path.parent, path.suffix.lower()) in places
        if is_among and (cause := _damage_of(path)):
            reading.errors.append((name_below(reading.folder, path), cause))


def _damage_of(path: Path) -> str | None:
    suffix = path.suffix.lower()
    opening = opening_of(path, suffix).removeprefix(codecs.BOM_UTF8).lstrip()
    if opening.startswith(NOT_UTF8):
        return "not UTF-8 text; save it again as UTF-8"
    if suffix in FIRST_SIGNS and not opening.startswith(FIRST_SIGNS[suffix]):
        kind, start = suffix[1:].upper(), opening[:20].decode(errors="replace")
        return f"not valid {kind}: it begins with {start!r}" if opening else "the file is empty"
    return None


def _why_unknown(name: str, reading: Reading, titles: list[str]) -> str:
    for path in reading.files:
        if cause := _damage_of(path):
            return f"{name_below(reading.folder, path)}: {cause}"
    if any(path.suffix.lower() in DESCRIPTIONS for path in reading.files):
        return f"{name} only describes a data set. Give its whole folder, or an archive of that."
    return f"{name} holds no labels in a format that this project reads: {', '.join(titles)}."


def once_each(frames: Iterator[LabelledFrame]) -> Iterator[LabelledFrame]:
    """nuScenes' mini set repeats samples of the full one; any other repeat is a mix-up."""
    seen: dict[int, int] = {}
    try:
        for frame in frames:
            fingerprint = hash(frozenset([(entry.label, *entry.box) for entry in frame.objects]))
            if frame.id not in seen:
                seen[frame.id] = fingerprint
                yield frame
            elif seen[frame.id] != fingerprint:
                raise InputError(
                    f"Two files give different boxes for {frame.name}, so nothing was imported. "
                    "Import one set of labels or results at a time."
                )
    except AmbiguousError as error:
        raise InputError(
            f"{error}, so nothing was imported. Say within which frames to look, as in `training` "
            "or a scene's name. For files that follow an export's numbers, add its frames.csv."
        ) from None


def has_scores(frame: LabelledFrame) -> bool:
    return any(entry.score not in NO_SCORES for entry in frame.objects)


def unscored(frame: LabelledFrame) -> LabelledFrame:
    if has_scores(frame):
        raise InputError(
            "These boxes have scores, so they are a detector's and nobody has checked them. "
            "Import them as detections, under the detector's name."
        )
    return frame
