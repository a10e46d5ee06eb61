"""Each adapter against its library's own use. CLIP's weights here are random."""

import json

import numpy as np
import open_clip
import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import save_file

from fuselabel_workers.detectors import LoadError, hub
from fuselabel_workers.embedders import embed_frames, load_embedder
from tests.detectors.support import png

TEXTS = ["a bus at night", "été " * 200]
TINY = {
    "embed_dim": 16,
    "vision_cfg": {"image_size": 32, "layers": 1, "width": 64, "patch_size": 16},
    "text_cfg": {"context_length": 16, "vocab_size": 49408, "width": 32, "heads": 2, "layers": 1},
}


def embed(embedder, *images):
    frames = [(index, [str(index)]) for index in range(len(images))]
    results = embed_frames(embedder, frames, lambda name: png(images[int(name)]))
    return np.array([vectors[str(index)] for index, vectors in results])


def fitted(image, size):
    return Image.fromarray(image).resize((size, size))


@pytest.fixture(scope="module")
def tiny_clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip")
    (folder / "Tiny.json").write_text(json.dumps(TINY))
    open_clip.add_model_config(folder / "Tiny.json")
    torch.manual_seed(0)
    save_file(open_clip.create_model("Tiny").state_dict(), folder / "tiny.safetensors")
    return folder / "tiny.safetensors"


@torch.no_grad()
def test_open_clip_gives_the_librarys_vectors(tiny_clip, cat, coffee, monkeypatch):
    published = {
        "file": str(tiny_clip),
        "quick_gelu": True,
        "mean": (0.1, 0.5, 0.9),
        "std": (2,) * 3,
    }
    monkeypatch.setitem(open_clip.pretrained._PRETRAINED, "Tiny", {"mine": published})
    photos = [fitted(image, 32) for image in (cat, coffee)]
    for spec, pretrained in ((f"Tiny={tiny_clip}", str(tiny_clip)), ("Tiny/mine", "mine")):
        model, _, prepare = open_clip.create_model_and_transforms(
            "Tiny", pretrained, force_quick_gelu=pretrained == "mine"
        )
        embedder = load_embedder(f"open_clip:{spec}")
        theirs = model.encode_image(torch.stack(list(map(prepare, photos))))
        assert embed(embedder, *map(np.asarray, photos)) == pytest.approx(theirs.numpy(), abs=1e-4)
        texts = model.encode_text(open_clip.get_tokenizer("Tiny")(TEXTS))
        assert embedder.embed_texts(TEXTS) == pytest.approx(texts.numpy(), abs=1e-5)
        assert (embedder.dimensions, embedder.no_text_reason) == (16, None)


def test_the_edges_of_a_wide_photo_count(tiny_clip):
    plain = np.zeros((100, 400, 3), np.uint8)
    marked = plain.copy()
    marked[:, :60] = 255
    first, second = embed(load_embedder(f"open_clip:Tiny={tiny_clip}"), plain, marked)
    assert np.abs(first - second).max() > 0.01


def test_what_cannot_embed_is_refused_with_its_cause(tiny_clip, tmp_path, monkeypatch):
    monkeypatch.chdir(tiny_clip.parent)
    for spec, cause in (
        ("open_clip:ViT-B-32/tiny.safetensors", "no weights .* it has: .*laion2b_s34b_b79k"),
        ("open_clip:Nope/openai", "no architecture"),
        (f"open_clip:Tiny={__file__}", "cannot be read as weights for Tiny"),
        ("hf:facebook/detr-resnet-50", "no vector for an image"),
        (f"hf:{tmp_path}", "has no config.json"),
    ):
        with pytest.raises(LoadError, match=cause):
            load_embedder(spec)


@pytest.mark.parametrize(
    "settings", [{"architecture": "local-dir:/srv"}, {"model_args": {"checkpoint_path": "/srv/x"}}]
)
def test_a_hub_model_cannot_make_timm_read_local_files(settings, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text(json.dumps({"architecture": "resnet18", **settings}))
    (tmp_path / hub.WEIGHTS).touch()
    monkeypatch.setattr(hub, "_snapshot", lambda _: tmp_path)
    with pytest.raises(LoadError, match="refers to code or files outside it"):
        load_embedder("timm:someone/model")


@torch.no_grad()
def test_a_transformers_clip_has_both_towers(tmp_path, cat):
    tower = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    tower["num_attention_heads"] = 2
    words = {"vocab_size": 4, "bos_token_id": 0, "eos_token_id": 3, "pad_token_id": 3}
    config = transformers.CLIPConfig(
        text_config=tower | words,
        vision_config=tower | {"image_size": 32, "patch_size": 16},
        projection_dim=8,
    )
    model = transformers.CLIPModel(config).eval()
    processor = transformers.CLIPImageProcessor(size=32, crop_size=32)
    for part in (model, processor):
        part.save_pretrained(tmp_path)
    assert "tokenizer's files" in load_embedder(f"hf:{tmp_path}").no_text_reason

    vocabulary = {"<|startoftext|>": 0, "a</w>": 1, "b</w>": 2, "<|endoftext|>": 3}
    tokenizer = transformers.CLIPTokenizer(vocab=vocabulary, merges=[])
    tokenizer.save_pretrained(tmp_path)
    embedder, photo = load_embedder(f"hf:{tmp_path}"), fitted(cat, 32)
    inputs = processor(photo, return_tensors="pt") | tokenizer(["a b", "b b"], return_tensors="pt")
    theirs = model(**inputs)
    for ours, own in (
        (embed(embedder, np.asarray(photo)), theirs.image_embeds),
        (embedder.embed_texts(["a b", "b b"]), theirs.text_embeds),
    ):
        assert ours / np.linalg.norm(ours, axis=1)[:, None] == pytest.approx(own.numpy(), abs=1e-4)


@torch.no_grad()
def test_a_timm_model_gives_timms_features(cat):
    import timm

    photo = np.asarray(fitted(cat, 224))
    model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    mean, std = (np.array(model.pretrained_cfg[key], "f4") for key in ("mean", "std"))
    theirs = model(torch.tensor((photo.astype("f4") / 255 - mean) / std).permute(2, 0, 1)[None])
    embedder = load_embedder("timm:resnet18.a1_in1k")
    assert embed(embedder, photo) == pytest.approx(theirs.numpy(), abs=1e-3)
    assert "no text tower" in embedder.no_text_reason
