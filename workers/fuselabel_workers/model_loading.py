"""From the server's description of a model to the model."""

from fuselabel import worker_protocol as protocol
from fuselabel_workers.crops.classifiers import load_classifier
from fuselabel_workers.detectors import Detector, Found, LoadError, load_detector
from fuselabel_workers.scans import ScanDetector


def try_loading(model: protocol.Model) -> protocol.Loaded:
    try:
        detector = _load(model)
    except LoadError as error:
        return protocol.Loaded(model.detector_id, error=str(error))
    return as_loaded(model.detector_id, detector)


def as_loaded(detector_id: int, detector: Detector | ScanDetector) -> protocol.Loaded:
    return protocol.Loaded(
        detector_id,
        list(detector.classes),
        detector.version,
        detector.uses_prompts,
        takes_scans=isinstance(detector, ScanDetector),
    )


def load_same_version(model: protocol.Model) -> Detector | ScanDetector:
    detector = _load(model)
    if detector.version != model.version:
        raise LoadError(
            f"the weights of {model.spec} have changed since it joined the bank; "
            "`fuselabel detector add` brings them in as a new version"
        )
    return detector


def as_arrays(found: Found) -> protocol.Arrays:
    return protocol.Arrays.of(found.boxes, found.labels, found.scores, found.distributions)


def _load(model: protocol.Model) -> Detector | ScanDetector:
    if model.is_classifier:
        return load_classifier(model.spec)
    return load_detector(model.spec, model.prompts)
