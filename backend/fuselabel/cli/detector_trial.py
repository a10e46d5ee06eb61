"""`fuselabel detector add`: the model runs here, so that its real error reaches the operator."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from pydantic import ValidationError
from sqlalchemy import select

from fuselabel import worker_protocol as protocol
from fuselabel.detector_specs import parse_spec
from fuselabel.errors import InputError, describe
from fuselabel.server.context import Server
from fuselabel.server.detectors.bank import MODEL_MIN_SCORE, add_detector
from fuselabel.server.detectors.rigs import rig_of
from fuselabel.server.detectors.schemas import DetectorOut, NewDetector
from fuselabel.server.detectors.versions import add_loaded_model
from fuselabel.server.frames.models import Frame
from fuselabel.server.media.reading import read_original
from fuselabel.server.projects.service import find_project
from fuselabel.server.projects.setup import Setup, load_setup
from fuselabel_workers.crops.classifiers import load_classifier
from fuselabel_workers.detecting import detect_frames
from fuselabel_workers.detectors import Detector, load_detector
from fuselabel_workers.model_loading import as_loaded
from fuselabel_workers.scans import ScanDetector

NAMES_SHOWN = 12


def add_after_trial(
    server: Server,
    *,
    spec: str,
    project: str | None,
    name: str | None,
    mapping: Sequence[str],
    replaces: str | None,
    classifier: bool,
    dry_run: bool,
) -> None:
    chosen = dict(map(_parse_pair, mapping))
    new = _new_detector(spec, name, classifier)
    with server.database.read() as session:
        setup = find_project(session, name_or_id=project)
        first = select(Frame).where(Frame.project_id == setup.id).order_by(Frame.id).limit(1)
        frame = session.scalar(first)
        rig = rig_of(session, frame=frame) if frame and setup.project.kind == "lidar" else None
    spec = str(new.spec)
    print(f"Loading {spec}", flush=True)
    model = load_classifier(spec) if classifier else load_detector(spec, setup.prompts)
    if frame is None:
        print("The project has no frame to try it on.")
    elif rig or not isinstance(model, ScanDetector):
        print(_try_on(server, model, frame, rig))
    with server.database.write() as session:
        added = add_loaded_model(
            session,
            project_id=setup.id,
            new=new,
            loaded=as_loaded(0, model),
            mapping=chosen,
            replaces=replaces,
        )
        setup = load_setup(session, project_id=setup.id)
        if dry_run:
            session.rollback()
    detector = setup.project.detectors[added.detector_id]
    _show_mapping(setup, detector)
    if dry_run:
        print("Nothing was added.")
        return
    archived = f" Archived: {', '.join(added.replaced)}." if added.replaced else ""
    use = "name drawn boxes" if classifier else "run on every frame"
    use += "'s photos, as evidence" * detector.on_cameras
    print(f"Added {detector.name} to {setup.project.name}; it will {use}.{archived}")


def add_untried(
    server: Server, *, spec: str, project: str | None, name: str | None, classifier: bool
) -> None:
    """For a model that only the workers' machines can run."""
    new = _new_detector(spec, name, classifier)
    with server.database.write() as session:
        setup = find_project(session, name_or_id=project)
        add_detector(session, project_id=setup.id, new=new)
    print(f"Added {new.spec} to {setup.project.name}. `fuselabel detector list` shows if it loads.")


def _new_detector(spec: str, name: str | None, classifier: bool) -> NewDetector:
    spec = str(parse_spec(spec).resolved())
    try:
        return NewDetector(kind="classifier" if classifier else "model", spec=spec, name=name)
    except ValidationError as error:
        raise InputError(describe(error.errors())) from None


def _parse_pair(text: str) -> tuple[str, str | None]:
    label, equals, target = text.partition("=")
    if not equals:
        raise InputError(f"--map takes LABEL=CLASS, not {text!r}.")
    return label.strip(), target.strip() or None


def _try_on(
    server: Server, model: Detector | ScanDetector, frame: Frame, rig: protocol.Rig | None
) -> str:
    def read(media_id: str) -> bytes:
        with server.database.read() as session:
            return read_original(session, media_id)

    work = protocol.FrameWork(0, frame.media_id, [0], rig)
    [(_, [result])] = detect_frames({0: model}, iter([work]), read)
    if result.error:
        raise InputError(f"It failed on {frame.name}, and was not added. {result.error}")
    parts = [result.found] if result.found else list((result.by_camera or {}).values())
    labels = np.frombuffer(b"".join(part.labels for part in parts), "<f4").astype(int)
    scores = np.frombuffer(b"".join(part.scores for part in parts), "<f4")
    sure = labels[scores >= MODEL_MIN_SCORE]
    counts = Counter(model.classes[label] for label in sure).most_common()
    found = ", ".join(f"{count} {label}" for label, count in counts) or "nothing"
    return (
        f"On {frame.name} it found {found}, and {len(labels) - len(sure)} boxes scoring "
        f"under {MODEL_MIN_SCORE}, in {result.seconds:.1f} s."
    )


def _show_mapping(setup: Setup, detector: DetectorOut) -> None:
    pairs = list(zip(detector.classes, detector.class_map, strict=True))
    mapped = [(label, setup.class_names[target]) for label, target in pairs if target is not None]
    covered = {target for _, target in mapped}
    for heading, names in (
        ("Same name", [label for label, target in mapped if label == target]),
        ("Mapped", [f"{label} -> {target}" for label, target in mapped if label != target]),
        ("Labels left out", [label for label, target in pairs if target is None]),
        ("Classes it abstains on", [name for name in setup.class_names if name not in covered]),
    ):
        more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
        if names:
            print(f"{heading}: {', '.join(names[:NAMES_SHOWN])}{more}")
    print("Change the mapping with --map, or in the project's settings.")
