"""Time the whole `fuselabel select` beside SciPy, and beside one all-pairs float32 product.

python -m benchmarks.selection_speed --rows 19000 --scipy
python -m benchmarks.selection_speed --rows 200000 --shapes chain
python -m benchmarks.selection_speed --rows 1400000 --shapes drives --device cuda
python -m benchmarks.selection_speed --rows 200000 --shapes blobs --explore
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from fuselabel import selection
from tests.selection.shapes import blobs, drives, scipy_clusters

DIMENSIONS = 512
THRESHOLD = 0.125
SHAPES = {
    "blobs": lambda random, rows: blobs(random, rows, DIMENSIONS),
    "large-blobs": lambda random, rows: blobs(random, rows, DIMENSIONS, 2000, (0.1, 0.13)),
    "drives": lambda random, rows: drives(random, rows, DIMENSIONS),
    # These three are one connected component.
    "chain": lambda random, rows: drives(random, rows, DIMENSIONS, rows),
    "slow-chain": lambda random, rows: random.permutation(
        drives(random, rows, DIMENSIONS, rows, 0.0001)
    ),
    "one-blob": lambda random, rows: blobs(random, rows, DIMENSIONS, rows, (0.12, 0.12)),
}

Result = TypeVar("Result")


class Seconds(NamedTuple):
    wall: float
    processor: float

    def __str__(self) -> str:
        return f"{self.wall:.2f} s (processor {self.processor:.2f} s)"

    def over(self, other: "Seconds") -> str:
        return f"{self.wall / other.wall:.2f} (processor {self.processor / other.processor:.2f})"


def timed(call: Callable[[], Result]) -> tuple[Seconds, Result]:
    wall, processor = time.perf_counter(), time.process_time()
    result = call()
    return Seconds(time.perf_counter() - wall, time.process_time() - processor), result


def aside(call: Callable[..., Result], *arguments: object) -> Result:
    """In another process, as the command's peak memory would count this one's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(call, *arguments).result()


def save(path: Path, shape: str, rows: int, dtype: str) -> None:
    np.save(path, SHAPES[shape](np.random.default_rng(0), rows).astype(dtype, copy=False))


def time_command(path: Path, picks: Path, count: int, device: str) -> tuple[Seconds, float]:
    """The time, and the peak resident gigabytes."""
    options = {"embeddings": path, "out": picks, "count": count, "threshold": THRESHOLD}
    command = [sys.executable, "-m", "fuselabel", "select", f"--device={device}"]
    start = time.perf_counter()
    process = subprocess.Popen([*command, *(f"--{k}={v}" for k, v in options.items())])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The command failed")
    taken = Seconds(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)
    return taken, usage.ru_maxrss * 1024 / 1e9


def time_product(path: Path) -> Seconds:
    """Estimated from the fastest of several blocks, which favours the product."""
    vectors = np.load(path, mmap_mode="r")
    left, right = (np.array(part, np.float32) for part in (vectors[:4096], vectors[-8192:]))
    out = np.empty((len(left), len(right)), np.float32)
    runs = [timed(lambda: np.matmul(left, right.T, out=out))[0] for _ in range(6)]
    return Seconds(
        *(min(column) * len(vectors) ** 2 / out.size for column in zip(*runs, strict=True))
    )


def time_scipy(path: Path, picks: Path) -> tuple[Seconds, bool]:
    vectors = np.load(path)
    taken, expected = timed(lambda: scipy_clusters(vectors, THRESHOLD))
    return taken, np.array_equal(
        expected, np.loadtxt(picks, int, delimiter=",", skiprows=1, usecols=1)
    )


def time_exploring(path: Path) -> dict[str, Seconds]:
    from fuselabel.selection.layout import lay_out

    vectors = np.load(path)
    rows = np.arange(len(vectors))
    pool = selection.Pool(rows % 10 == 0, selection.Images(vectors, rows))
    lay_out(vectors[:100])
    return {
        "the map": timed(lambda: lay_out(vectors))[0],
        "a second tenth by novelty": timed(lambda: selection.pick_mixed(pool, len(rows) // 10, 0))[
            0
        ],
        "near-duplicates": timed(lambda: selection.near_duplicates(vectors))[0],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=19_000)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--dtype", choices=["float16", "float32", "float64"], default="float32")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--scipy", action="store_true", help="needs 8 × rows² bytes")
    parser.add_argument("--explore", action="store_true", help="also the map, novelty, duplicates")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path, picks = Path(folder, "vectors.npy"), Path(folder, "picks.csv")
        for shape in chosen.shapes:
            print(f"{shape}, {chosen.rows:,} × {DIMENSIONS}, {chosen.dtype}", flush=True)
            aside(save, path, shape, chosen.rows, chosen.dtype)
            ours, gigabytes = time_command(path, picks, chosen.rows // 10, chosen.device)
            print(f"  the command: {ours}, {gigabytes:.2f} GB")
            product = aside(time_product, path)
            print(f"  one product: {product}; the command takes {ours.over(product)} of it")
            if chosen.scipy:
                theirs, same = aside(time_scipy, path, picks)
                print(
                    f"  SciPy: {theirs}, {theirs.over(ours)} times as long; same clusters: {same}"
                )
            if chosen.explore:
                for name, taken in aside(time_exploring, path).items():
                    print(f"  {name}: {taken}")


if __name__ == "__main__":
    main()
