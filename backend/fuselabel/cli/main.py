import logging
import sys

import typer

from fuselabel.cli import detector, rounds
from fuselabel.cli.backup import backup, restore
from fuselabel.cli.convert import convert
from fuselabel.cli.credentials import recover, token
from fuselabel.cli.detect import detect
from fuselabel.cli.embedder import embedder
from fuselabel.cli.exporting import export
from fuselabel.cli.importing import import_files
from fuselabel.cli.push import push
from fuselabel.cli.replay import replay
from fuselabel.cli.select import select
from fuselabel.cli.serve import serve
from fuselabel.cli.up import index, up
from fuselabel.cli.worker import worker
from fuselabel.errors import FuselabelError

app = typer.Typer(
    help="Label images and scans with several detectors' fused boxes as the starting point.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
FOR_DATA = (up, push, index, export, convert, detect, replay, embedder, select)
FOR_OPERATORS = (serve, worker, token, recover, backup, restore)
for command in (*FOR_DATA, *FOR_OPERATORS):
    app.command()(command)
app.command("import")(import_files)
app.add_typer(detector.app, name="detector")
app.add_typer(rounds.app, name="round")


def main() -> None:
    logging.basicConfig(format="%(levelname)s: %(message)s", level=logging.WARNING)
    try:
        app(prog_name="fuselabel")
    except FuselabelError as error:
        sys.exit(f"Error: {error}")
