"""The jobs on crops. Whatever goes wrong becomes part of the report."""

from collections.abc import Callable
from functools import cache

import numpy as np

from fuselabel import worker_protocol as protocol
from fuselabel.formats.images import open_image
from fuselabel_workers.crops.classifiers import classify
from fuselabel_workers.crops.second_look import look_again
from fuselabel_workers.detectors import Pixels
from fuselabel_workers.detectors.interface import describe
from fuselabel_workers.detectors.loading import for_images
from fuselabel_workers.model_loading import as_arrays, load_same_version

ReadMedia = Callable[[str], bytes]


def run_second_look(work: protocol.LookWork, read: ReadMedia) -> protocol.LookReport:
    if not work.doubts:
        return protocol.LookReport([], None)
    try:
        detectors = {m.detector_id: for_images(load_same_version(m)) for m in work.models}
        image = np.asarray(open_image(read(work.media_id)))
        return protocol.LookReport(look_again(image, work.doubts, detectors), None)
    except Exception as error:
        return protocol.LookReport([], describe(error))


def run_classifiers(work: protocol.ClassifyWork, read: ReadMedia) -> list[protocol.CropReport]:
    @cache
    def image() -> Pixels:
        return np.asarray(open_image(read(work.media_id)))

    def ask(model: protocol.Model, box: list[float]) -> protocol.Result:
        try:
            found = classify(for_images(load_same_version(model)), image(), box)
        except Exception as error:
            return protocol.Result(model.detector_id, None, describe(error), 0)
        return protocol.Result(model.detector_id, as_arrays(found), None, 0)

    return [
        protocol.CropReport(crop_id, [ask(model, box) for model in work.models])
        for crop_id, box in work.boxes.items()
    ]
