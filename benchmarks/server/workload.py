"""The work that every server is given, and how it is timed."""

import http.client
import json
import statistics
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import psutil

WIDTH, HEIGHT = 1920, 1080
CLASSES = ["car", "truck", "bus", "pedestrian", "cyclist"]
BOXES, BATCH, PAGE = 15, 1000, 50
WARM_UP = 5


def made_up_boxes(frame: int, count: int = BOXES) -> list[tuple[str, list[float], float]]:
    """Each box's class, corners and score; the same for the same frame."""
    rng = np.random.default_rng(frame)
    corners = rng.uniform(0, 0.88, (count, 2)) * (WIDTH, HEIGHT)
    sizes = rng.uniform(0.02, 0.12, (count, 2)) * (WIDTH, HEIGHT)
    boxes = np.hstack([corners, corners + sizes]).round(1).tolist()
    labels = [CLASSES[i] for i in rng.integers(len(CLASSES), size=count)]
    return list(zip(labels, boxes, rng.uniform(0.5, 1, count).round(4).tolist(), strict=True))


def batches_of(frames: Sequence[int]) -> list[Sequence[int]]:
    return [frames[start : start + BATCH] for start in range(0, len(frames), BATCH)]


class Caller:
    """The standard library's client, which takes the least processor time from the servers."""

    def __init__(self, port: int, authorization: str, *, keep_alive: bool = True) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=3600)
        self.headers = {"Authorization": authorization, "Content-Type": "application/json"}
        self.keep_alive, self.last_used = keep_alive, 0.0

    def send(self, method: str, path: str, body: object = None) -> http.client.HTTPResponse:
        if not self.keep_alive or time.monotonic() - self.last_used > 30:
            self.connection.close()
        self.last_used = time.monotonic()
        content = json.dumps(body).encode() if isinstance(body, dict | list) else body
        self.connection.request(method, f"/api{path}", content, self.headers)
        response = self.connection.getresponse()
        assert response.status < 300, f"{method} {path}: {response.status} {response.read()[:500]}"
        return response

    def fetch(self, path: str) -> bytes:
        return self.send("GET", path).read()

    def call(self, method: str, path: str, body: object = None) -> Any:
        return json.loads(self.send(method, path, body).read() or "null")


def seconds(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def median_ms(action: Callable[..., object], *arguments: object, samples: int = 50) -> float:
    times = [seconds(action, *arguments) for _ in range(WARM_UP + samples)]
    return 1000 * statistics.median(times[WARM_UP:])


def next_and_submit_ms(
    take: Callable[[], Any], submit: Callable[[Any], object], samples: int = 100
) -> tuple[float, float]:
    def label_one() -> tuple[float, float]:
        started = time.perf_counter()
        task = take()
        return time.perf_counter() - started, seconds(submit, task)

    times = [label_one() for _ in range(WARM_UP + samples)][WARM_UP:]
    taking, submitting = 1000 * np.median(times, axis=0)
    return taking, submitting


def crowd_rate(annotators: Sequence[Callable[[], int]], duration: float) -> float:
    """Different frames submitted in a second. Each annotator labels one and returns its id."""
    started = time.perf_counter()

    def work(label_one: Callable[[], int]) -> set[int]:
        done = set()
        while time.perf_counter() < started + duration:
            done.add(label_one())
        return done

    with ThreadPoolExecutor(len(annotators)) as pool:
        frames = set().union(*pool.map(work, annotators))
    return len(frames) / (time.perf_counter() - started)


def memory_mib(pid: int) -> float:
    """Of a process and its children, with pages that they share counted once."""
    root = psutil.Process(pid)
    return sum(p.memory_full_info().pss for p in (root, *root.children(recursive=True))) / 2**20


@contextmanager
def peak_memory(pid: int) -> Iterator[list[float]]:
    """Yields a list that holds the process's greatest resident MiB so far."""
    peak, stop, process = [0.0], threading.Event(), psutil.Process(pid)

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            while True:
                peak[0] = max(peak[0], process.memory_info().rss / 2**20)
                if stop.wait(0.05):
                    return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        stop.set()
        watcher.join()


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        return str(value)

    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(cell, row)), "|", flush=True)
