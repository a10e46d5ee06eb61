"""`fuselabel detector add`: the model runs here, so that its real error reaches the operator."""

from collections import Counter
from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import select

from fuselabel.detector_specs import parse_spec
from fuselabel.errors import InputError, describe
from fuselabel.server.context import Server
from fuselabel.server.detectors.bank import MODEL_MIN_SCORE
from fuselabel.server.detectors.schemas import DetectorOut, NewDetector
from fuselabel.server.detectors.versions import add_loaded_model
from fuselabel.server.fields import ClassNames
from fuselabel.server.frames.models import Frame
from fuselabel.server.projects.service import find_project
from fuselabel.server.projects.setup import Setup, load_setup
from fuselabel.worker_protocol import Loaded
from fuselabel_workers.crops.classifiers import load_classifier
from fuselabel_workers.detectors import Detector, load_detector, run_bank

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
    spec = str(parse_spec(spec).resolved())
    with server.database.read() as session:
        setup = find_project(session, name_or_id=project)
        frame = session.scalar(select(Frame).where(Frame.project_id == setup.id).limit(1))
    try:
        new = NewDetector(kind="classifier" if classifier else "model", spec=spec, name=name)
        print(f"Loading {spec}", flush=True)
        model = load_classifier(spec) if classifier else load_detector(spec, setup.prompts)
        classes = TypeAdapter(ClassNames).validate_python(model.classes)
    except ValidationError as error:
        raise InputError(describe(error.errors())) from None
    print(_try_on(server, model, frame) if frame else "The project has no frame to try it on.")
    with server.database.write() as session:
        added = add_loaded_model(
            session,
            project_id=setup.id,
            new=new,
            loaded=Loaded(0, classes, model.version, model.uses_prompts),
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
    print(f"Added {detector.name} to {setup.project.name}; it will {use}.{archived}")


def _parse_pair(text: str) -> tuple[str, str | None]:
    label, equals, target = text.partition("=")
    if not equals:
        raise InputError(f"--map takes LABEL=CLASS, not {text!r}.")
    return label.strip(), target.strip() or None


def _try_on(server: Server, model: Detector, frame: Frame) -> str:
    read = server.media.path(frame.media_id, "original").read_bytes
    [(_, [outcome])] = run_bank([model], [(frame.id, read)])
    if outcome.found is None:
        raise InputError(f"It failed on {frame.name}, and was not added. {outcome.error}")
    sure = outcome.found.labels[outcome.found.scores >= MODEL_MIN_SCORE]
    counts = Counter(model.classes[label] for label in sure).most_common()
    found = ", ".join(f"{count} {label}" for label, count in counts) or "nothing"
    return (
        f"On {frame.name} it found {found}, and {len(outcome.found) - len(sure)} boxes scoring "
        f"under {MODEL_MIN_SCORE}, in {outcome.seconds:.1f} s."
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
