"""`fuselabel replay`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from fuselabel.errors import InputError

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def replay(
    set_dir: Annotated[Path, typer.Argument(help="A folder with frames, truth and det-* files.")],
    order: Annotated[
        Literal["shuffled", "sequence"],
        typer.Option(help="Take the frames in a fixed random order, or as listed, in scenes."),
    ] = "shuffled",
    method: Annotated[
        str | None,
        typer.Option(
            help="Run only one of: learned, vote, tuned-vote, best-choice, det-NAME, "
            "and in sequence copy-last."
        ),
    ] = None,
    combiner: Annotated[
        Literal["majority", "naive_bayes", "bks", "decision_templates", "weighted_average"],
        typer.Option(help="The label combiner of the two votes."),
    ] = "bks",
    frames: Annotated[int | None, typer.Option(min=1, help="Stop after this many frames.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write what --method (or learned fusion) showed, as CSV.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw effort as corrections accumulate (PNG, SVG or PDF).")
    ] = None,
) -> None:
    """Simulate labelling a replay set, and print the corrections that each method needs."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    from fuselabel.formats.replay_set import read_replay_set
    from fuselabel.replay.methods import DEFAULT_METHOD, list_methods
    from fuselabel.replay.report import plot_effort, summarise, write_proposals
    from fuselabel.replay.runner import frame_order

    for path in (out, plot):
        if path and (path.is_dir() or not path.parent.is_dir()):
            raise InputError(f"{path} cannot be written: name a file in a folder that exists")
    if plot and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise InputError(f"--plot {plot} must end in one of {', '.join(PLOT_SUFFIXES)}")
    data = read_replay_set(set_dir)
    indices = frame_order(data, order)[:frames]
    methods = list_methods(data, indices, combiner, in_scenes=order == "sequence")
    if method is not None:
        if method not in methods:
            raise InputError(f"--method {method} is not one of {', '.join(methods)}")
        methods = {method: methods[method]}

    console = Console(stderr=True)
    runs = {
        name: list(
            track(
                chosen.run(),
                description=escape(name),
                total=len(indices),
                console=console,
                transient=True,
                disable=not console.is_terminal,
            )
        )
        for name, chosen in methods.items()
    }
    hindsight = {name for name, chosen in methods.items() if chosen.uses_hindsight}
    typer.echo(summarise(runs, hindsight, data))
    try:
        if out:
            write_proposals(out, runs[method or DEFAULT_METHOD], data)
        if plot:
            plot_effort(plot, runs, hindsight)
    except OSError as error:
        raise InputError(f"{error.filename} cannot be written: {error.strerror}") from None
