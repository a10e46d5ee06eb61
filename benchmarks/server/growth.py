"""What each call costs as a project grows. Half of its frames are checked, by an import.

python -m benchmarks.server.growth [--frames N N ...]
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.server.ours import Fuselabel, name_of
from benchmarks.server.workload import (
    PAGE,
    median_ms,
    next_and_submit_ms,
    peak_memory,
    print_table,
    seconds,
)
from tests.support.services import PostgreSQL

INSIGHTS = ("insights", "insights/scores", "insights/people", "progress")
THINK_SECONDS = 0.1


def measure(server: Fuselabel, count: int) -> dict[str, float]:
    project, figures = server.create_project(), {}
    server.admit_people(project)
    path, person, checked = f"/projects/{project}", server.people[0], range(count // 2)
    take, submit = partial(server.take, person, project), partial(server.submit, person)

    def bulk(name: str, frames: int, action: Callable[[], float]) -> None:
        """Time the action, which returns its seconds, while one person labels."""
        waits = []
        with peak_memory(server.pid) as peak, ThreadPoolExecutor(1) as pool:
            running = pool.submit(action)
            while not running.done() and len(waits) < count // 10:
                waits.append(1000 * seconds(lambda: submit(take())))
                time.sleep(THINK_SECONDS)
            figures[f"{name}, frames/s"] = frames / running.result()
        figures[f"{name}: the API's peak memory, MiB"] = peak[0]
        figures[f"{name}: next and submit meanwhile, median ms"] = statistics.median(waits)
        figures[f"{name}: next and submit meanwhile, worst ms"] = max(waits)

    def download() -> None:
        response = server.lead.send("GET", f"{path}/export?format=coco")
        while response.read(2**20):
            pass

    # The queue begins with the half that no import touches.
    server.push(project, range(len(checked), len(checked) + PAGE))
    waiting = [*range(len(checked) + PAGE, count), *checked]
    bulk("push", len(waiting), partial(server.push, project, waiting))
    labels = server.write_labels(checked)
    bulk("label import", len(checked), partial(seconds, server.import_labels, project, labels))
    # The import has left the worker a refit, and frames to fuse and to score.
    figures["next and submit while the worker refits, ms"] = sum(next_and_submit_ms(take, submit))
    catch_up = seconds(server.wait_until_idle, project)
    figures["background jobs left after both, ms a frame"] = 1000 * catch_up / count
    bulk("COCO export", len(checked), partial(seconds, download))
    figures["next, ms"], figures["submit, ms"] = next_and_submit_ms(take, submit)
    server.wait_until_idle(project)
    review = f"{path}/review/queue"
    lists = {
        "last page": server.page_path(project, count - PAGE),
        "page of done frames": f"{path}/frames?limit={PAGE}&status=done",
        "page of flagged frames": f"{path}/frames?limit={PAGE}&flagged=true",
        "failed frames (none)": f"{path}/frames?limit={PAGE}&failed=true",
        "search for one name": f"{path}/frames?search={name_of(len(checked) - 7).split('/')[1]}",
        "review queue": review,
        **{name: f"{path}/{name}" for name in INSIGHTS},
    }
    for name, address in lists.items():
        figures[f"{name}, ms"] = median_ms(server.lead.fetch, address, samples=30)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, nargs="+", default=[20_000, 200_000])
    counts, results = parser.parse_args().frames, []
    for count in counts:
        with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
            running.callback((database := PostgreSQL()).stop)
            results.append(measure(Fuselabel(running, Path(folder), database, people=1), count))
            tables = (file for file in (database.folder / "data/base").rglob("*") if file.is_file())
            results[-1]["database, kB a frame"] = (
                sum(f.stat().st_size for f in tables) / count / 1e3
            )
            print(count, results[-1], file=sys.stderr)
    rows = [
        [name, *(found[name] for found in results), results[-1][name] / results[0][name]]
        for name in results[0]
    ]
    print_table(["", *(f"{count:,} frames" for count in counts), "last / first"], rows)


if __name__ == "__main__":
    main()
