"""Photos a second from files to vectors, beside the library's stock use in the same run.

    python -m benchmarks.embed_speed PHOTOS hf:facebook/dinov2-small --cpu-time

With open_clip:ARCHITECTURE=FILE, a file that does not exist is first filled with random weights.
"""

import argparse
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from fuselabel.embedder_specs import parse_embedder
from fuselabel.formats.images import find_images
from fuselabel_workers.detectors import runtime
from fuselabel_workers.embedders import embed_frames, load_embedder

STOCK_BATCH = 32
TURNS = 3


def stock_library(spec):
    """Return the library's own preprocessing and forward pass."""
    if spec.adapter == "open_clip":
        import open_clip
        from safetensors.torch import save_file

        name, _, weights = spec.source.partition("=" if spec.path else "/")
        if spec.path and not spec.path.exists():
            save_file(open_clip.create_model(name).state_dict(), spec.path)
        model, _, prepare = open_clip.create_model_and_transforms(name, weights)
        model = model.eval().to(runtime.device())
        return lambda images: torch.stack(list(map(prepare, images))), model.encode_image
    import transformers

    source = f"timm/{spec.source}" if spec.adapter == "timm" else spec.source
    processor = transformers.AutoImageProcessor.from_pretrained(source)
    model = transformers.AutoModel.from_pretrained(source).eval().to(runtime.device())
    return (
        lambda images: processor(images=images, return_tensors="pt")["pixel_values"],
        lambda batch: model(pixel_values=batch).pooler_output.flatten(1),
    )


@torch.no_grad()
def run_stock(library, paths):
    prepare, forward = library
    vectors = []
    for start in range(0, len(paths), STOCK_BATCH):
        images = [Image.open(path).convert("RGB") for path in paths[start : start + STOCK_BATCH]]
        vectors.append(forward(prepare(images).to(runtime.device())).cpu().numpy())
    return np.concatenate(vectors)


def run_ours(embedder, paths):
    frames = ((index, [str(path)]) for index, path in enumerate(paths))
    results = embed_frames(embedder, frames, lambda name: Path(name).read_bytes())
    return np.array([vector for _, vectors in results for vector in vectors.values()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("specs", nargs="+", type=parse_embedder)
    parser.add_argument("--count", type=int, default=32)
    parser.add_argument("--cpu-time", action="store_true", help="For one thread on a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    paths = list(islice(cycle(find_images(options.photos)), options.count))

    def timed(run, model):
        started = clock()
        vectors = run(model, paths)
        return len(paths) / (clock() - started), vectors / np.linalg.norm(vectors, axis=1)[:, None]

    for spec in options.specs:
        library, embedder = stock_library(spec), load_embedder(str(spec))
        run_ours(embedder, paths)
        turns = [(timed(run_stock, library), timed(run_ours, embedder)) for _ in range(TURNS)]
        stock, ours = (max(rate for rate, _ in side) for side in zip(*turns, strict=True))
        (_, theirs), (_, vectors) = turns[-1]
        alike = np.median((theirs * vectors).sum(axis=1))
        rates = f"stock {stock:.1f}, ours {ours:.1f}, ratio {ours / stock:.2f}"
        print(f"{spec}: {rates}, median cosine {alike:.3f}")


if __name__ == "__main__":
    main()
