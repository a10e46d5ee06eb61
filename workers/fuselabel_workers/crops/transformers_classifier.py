from collections.abc import Sequence

import numpy as np
import torch
import transformers
from PIL import Image

from fuselabel_workers.detectors import hub, runtime
from fuselabel_workers.detectors.adapters.transformers_models import LOCAL_DATA_ONLY, read_config
from fuselabel_workers.detectors.interface import Found, LoadError, Model, Pixels
from fuselabel_workers.detectors.weights import fingerprint


def load(source: str) -> Model:
    return ImageClassifier(source)


class ImageClassifier(Model):
    """Any of transformers' image classifiers, timm's hub models among them."""

    def __init__(self, source: str) -> None:
        folder = hub.model_folder(source)
        config = read_config(folder)
        if type(config) not in transformers.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING:
            raise LoadError(f"{source} is a {config.model_type} model, not an image classifier")
        model, report = transformers.AutoModelForImageClassification.from_pretrained(
            folder, use_safetensors=True, output_loading_info=True, **LOCAL_DATA_ONLY
        )
        if report["missing_keys"]:
            raise LoadError(f"{source} has no trained classification head")
        self._model = model.eval().float().to(runtime.device())
        self._processor = transformers.AutoImageProcessor.from_pretrained(folder, **LOCAL_DATA_ONLY)
        self.names = [config.id2label[index] for index in range(config.num_labels)]
        self.version = fingerprint(folder / hub.WEIGHTS, folder / "config.json")

    def predict(self, images: Sequence[Pixels], scale: float) -> list[Found]:
        # Processors cut a square from the middle, which would lose most of a tall object.
        squares = [Image.fromarray(i).resize((max(i.shape[:2]),) * 2) for i in images]
        inputs = self._processor(images=squares, return_tensors="pt")["pixel_values"]
        with torch.inference_mode():
            logits = self._model(pixel_values=inputs.to(runtime.device())).logits
        shares = logits.softmax(dim=1).cpu().numpy()[:, None]
        return [
            Found(np.array([[0, 0, *image.shape[1::-1]]]), row.argmax(1), row.max(1), row)
            for image, row in zip(images, shares, strict=True)
        ]
