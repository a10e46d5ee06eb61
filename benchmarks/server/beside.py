"""Fuselabel beside Label Studio, one after the other, on the same PostgreSQL and the same work.

python -m benchmarks.server.beside [--label-studio ENVIRONMENT] [--frames N] [--no-browser]
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.server.label_studio import LabelStudio
from benchmarks.server.ours import Fuselabel
from benchmarks.server.workload import (
    BOXES,
    PAGE,
    Caller,
    crowd_rate,
    median_ms,
    memory_mib,
    next_and_submit_ms,
    print_table,
)
from tests.support.live import run
from tests.support.services import PostgreSQL

ANNOTATORS = 10
BROWSER_BOXES = (15, 300)

Tool = Fuselabel | LabelStudio


def measure(tool: Tool, options: argparse.Namespace) -> dict[str, float]:
    def label_one(person: Caller) -> int:
        return tool.submit(person, tool.take(person, project))

    project, spent = tool.fill(options.frames)
    figures = {"import, frames/s": options.frames / spent}
    for name, position in (("first", 0), ("last", options.frames - PAGE)):
        path = tool.page_path(project, position)
        figures[f"{name} page of {PAGE}, ms"] = median_ms(tool.lead.fetch, path)
    person = tool.people[0]
    figures["next, ms"], figures["submit, ms"] = next_and_submit_ms(
        partial(tool.take, person, project), partial(tool.submit, person)
    )
    crowd = [partial(label_one, person) for person in tool.people]
    figures[f"{ANNOTATORS} annotators, frames/s"] = crowd_rate(crowd, options.seconds)
    figures["the API's memory, idle after that work, MiB"] = memory_mib(tool.pid)

    checked, _ = tool.fill(options.exported, checked=True)
    started = time.perf_counter()
    content = tool.export(checked)
    figures["COCO export, frames/s"] = options.exported / (time.perf_counter() - started)
    assert len(json.loads(content)["annotations"]) == options.exported * BOXES

    for boxes in BROWSER_BOXES if options.browser else ():
        wait, script_bytes = tool.label_in_browser(boxes, options.browser_frames)
        figures[f"submit to next frame drawn, {boxes} boxes, ms"] = wait
    if options.browser:
        figures["the editor's JavaScript, gzipped kB"] = script_bytes / 1000
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--label-studio", type=Path, help="Its environment; left out, it is not run"
    )
    parser.add_argument("--frames", type=int, default=20_000)
    parser.add_argument("--exported", type=int, default=5000)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--browser", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--browser-frames", type=int, default=15)
    options = parser.parse_args()
    starters: list[Callable[..., Tool]] = [Fuselabel]
    if options.label_studio:
        starters.append(partial(LabelStudio, programs=options.label_studio.absolute() / "bin"))
    results, database = {}, PostgreSQL()
    try:
        for start in starters:
            with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
                tool = start(running, Path(folder), database, ANNOTATORS)
                results[tool.title] = measure(tool, options)
                print(tool.title, results[tool.title], file=sys.stderr)
    finally:
        database.stop()
    rows = [[name, *(found[name] for found in results.values())] for name in results["Fuselabel"]]
    if options.label_studio:
        for row in rows:
            name, ours, theirs = row
            row.append(ours / theirs if name.endswith("/s") else theirs / ours)
    print(f"fuselabel --help: {median_ms(run, '--help', samples=5):.0f} ms\n")
    print_table(["", *results, *["times better"] * bool(options.label_studio)], rows)


if __name__ == "__main__":
    main()
