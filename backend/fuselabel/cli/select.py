"""`fuselabel select`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from fuselabel.errors import InputError

if TYPE_CHECKING:
    from fuselabel.selection.linkage import Device
    from fuselabel.selection.vectors import Vectors

ROWS_WORTH_A_GPU = 250_000
"""With fewer, the processor needs a minute or two, and less memory than torch does."""


def select(
    embeddings: Annotated[
        Path, typer.Option(metavar="X.npy", help="A NumPy array with one row per image.")
    ],
    count: Annotated[int, typer.Option(min=0, metavar="N", help="How many rows to pick.")],
    out: Annotated[
        Path, typer.Option(metavar="PICKS.csv", help="Gets each row's cluster and rank.")
    ],
    threshold: Annotated[
        float | None,
        typer.Option(
            metavar="T", help="The cosine distance at which clusters end [default: from the data]"
        ),
    ] = None,
    strategy: Annotated[
        Literal["open-world", "novelty", "random"],
        typer.Option(help="The smallest clusters first, the farthest from all picks, or any."),
    ] = "open-world",
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Decides between equals.")] = 0,
    device: Annotated[
        Literal["auto", "cpu", "cuda"],
        typer.Option(help=f"auto clusters {ROWS_WORTH_A_GPU:,} rows or more on a GPU, if it can."),
    ] = "auto",
) -> None:
    """Cluster image embeddings, and pick the images to label first."""
    import numpy as np

    from fuselabel import selection

    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"{out} cannot be written: name a file in a folder that exists")
    vectors = _read_vectors(embeddings)
    if out.exists() and out.samefile(embeddings):
        raise InputError(f"--out {out} would overwrite the embeddings")
    if count > len(vectors):
        raise InputError(f"--count {count} is more than the rows in {embeddings}: {len(vectors)}")

    if threshold is None:
        threshold = selection.suggest_threshold(vectors)
    clusters = selection.cluster(vectors, threshold, _choose_device(device, vectors))
    rows = np.arange(len(vectors))
    pool = selection.Pool(np.zeros(len(rows), np.bool_), selection.Images(vectors, rows))
    if strategy == "open-world":
        picks = selection.pick_open_world(pool, clusters, count, seed)
    elif strategy == "novelty":
        picks = selection.pick_mixed(pool, count, seed)
    else:
        picks = selection.pick_random(pool, count, seed)

    ranks = {row: rank for rank, row in enumerate(picks.tolist(), start=1)}
    lines = (f"{row},{group},{ranks.get(row, '')}\n" for row, group in enumerate(clusters.tolist()))
    try:
        out.write_text("row,cluster,rank\n" + "".join(lines))
    except OSError as error:
        raise InputError(f"{out} cannot be written: {error.strerror}") from None
    sizes = np.bincount(clusters)
    typer.echo(
        f"Picked {count:,} of {len(rows):,}. At threshold {threshold:g}, clusters: {len(sizes):,}; "
        f"lone rows: {np.count_nonzero(sizes == 1):,}; largest cluster: {sizes.max():,}."
    )


def _read_vectors(path: Path) -> "Vectors":
    from tokenize import TokenError

    import numpy as np

    try:
        # Mapping never unpickles, and checks the header's shape against the file's size.
        stored = np.lib.format.open_memmap(path, mode="c")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    except (ValueError, TokenError) as error:
        if "Python objects" in str(error):
            cause = "holds pickled Python objects, which could run code and are never loaded"
        elif "greater than file size" in str(error):
            cause = "is cut short"
        else:
            cause = "is not a .npy file (.npz, .pt, .pkl and text are not read)"
        raise InputError(f"{path} {cause}. Save one array of numbers with numpy.save") from None
    if stored.dtype.kind not in "fiu":
        raise InputError(f"{path} holds values of type {stored.dtype}, not real numbers")
    # Stacking a model's outputs for single images gives (images, 1, dimensions).
    shape = (*stored.shape[:1], *(side for side in stored.shape[1:] if side != 1))
    if len(shape) != 2 or 0 in shape:
        raise InputError(
            f"{path} has shape {stored.shape}, where one row per image is needed, as in (1000, 512)"
        )
    is_native = stored.dtype in (np.float16, np.float32, np.float64)
    return np.ascontiguousarray(stored.reshape(shape), None if is_native else np.float64)


def _choose_device(name: str, vectors: "Vectors") -> "Device":
    from ctypes.util import find_library

    from fuselabel.selection.linkage import CPU, Device

    if name == "cpu":
        return CPU
    if name == "auto" and (len(vectors) < ROWS_WORTH_A_GPU or not find_library("cuda")):
        return CPU
    try:
        import torch
    except ImportError:
        obstacle = "torch is not installed (pip install 'fuselabel[detectors]')"
    else:
        if not torch.cuda.is_available():
            obstacle = "torch finds no GPU"
        elif torch.cuda.mem_get_info()[0] < (needed := Device.gpu_bytes(vectors)):
            obstacle = f"the GPU needs {needed / 2**30:.0f} GiB free for these rows"
        else:
            return Device.gpu(torch)
    if name == "cuda":
        raise InputError(f"--device cuda cannot be used: {obstacle}")
    return CPU
