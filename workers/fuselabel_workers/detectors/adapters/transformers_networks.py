"""transformers' detectors as plain networks: from pixels to each query's box and class scores.

Boxes are centre and size, as fractions of the image.
"""

from collections.abc import Callable
from typing import Any

import torch

from fuselabel_workers.detectors.interface import LoadError
from fuselabel_workers.detectors.runtime import Tensors


class FixedClasses(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixels: torch.Tensor, pixel_mask: torch.Tensor | None = None) -> Tensors:
        mask = {} if pixel_mask is None else {"pixel_mask": pixel_mask}
        output = self.model(pixel_values=pixels, **mask)
        logits = output.logits.float()
        has_no_object_class = logits.shape[2] == self.model.config.num_labels + 1
        scores = logits.softmax(dim=2)[..., :-1] if has_no_object_class else logits.sigmoid()
        return output.pred_boxes, scores


class Owl(torch.nn.Module):
    """OWL-ViT and OWLv2 take one text per class."""

    def __init__(self, model: Any, tokenizer: Any, prompts: list[str]) -> None:
        super().__init__()
        self.model = model
        length = model.config.text_config.max_position_embeddings
        text = tokenizer(
            prompts, padding="max_length", truncation=True, max_length=length, return_tensors="pt"
        )
        self.input_ids = torch.nn.Buffer(text.input_ids)
        self.attention_mask = torch.nn.Buffer(text.attention_mask)

    def forward(self, pixels: torch.Tensor) -> Tensors:
        output = self.model(
            pixel_values=pixels,
            input_ids=self.input_ids.repeat(pixels.shape[0], 1),
            attention_mask=self.attention_mask.repeat(pixels.shape[0], 1),
        )
        return output.pred_boxes, output.logits.float().sigmoid()


class GroundingDino(torch.nn.Module):
    """Grounding DINO reads one sentence and scores its tokens; a class gets its best token's."""

    def __init__(self, model: Any, tokenizer: Any, prompts: list[str]) -> None:
        super().__init__()
        self.model = model
        # Full stops and question marks end a phrase, so a name must hold none.
        prompts = [prompt.replace(".", " ").replace("?", " ") for prompt in prompts]
        text = tokenizer(". ".join(prompts) + ".", return_tensors="pt")
        tokens = text.input_ids[0]
        if len(tokens) > model.config.max_text_len:
            raise LoadError(
                f"the class names make {len(tokens)} tokens; "
                f"this model reads at most {model.config.max_text_len}"
            )
        is_stop = tokens == tokenizer.convert_tokens_to_ids(".")
        class_of = is_stop.cumsum(0).masked_fill(is_stop, -1)
        class_of[0] = -1  # The sentence's opening token.
        self.input_ids = torch.nn.Buffer(text.input_ids)
        self.membership = torch.nn.Buffer((class_of == torch.arange(len(prompts))[:, None]).float())

    def forward(self, pixels: torch.Tensor) -> Tensors:
        output = self.model(pixel_values=pixels, input_ids=self.input_ids.repeat(len(pixels), 1))
        by_token = output.logits[..., : self.input_ids.shape[1]].float().sigmoid()
        return output.pred_boxes, (by_token[:, :, None] * self.membership).amax(dim=3)


PROMPTED: dict[str, Callable[[Any, Any, list[str]], torch.nn.Module]] = {
    "owlv2": Owl,
    "owlvit": Owl,
    "grounding-dino": GroundingDino,
    "mm-grounding-dino": GroundingDino,
}
