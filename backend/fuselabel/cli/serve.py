from typing import Annotated

import typer

from fuselabel.cli.options import DataOption, PortOption, open_server, read_settings
from fuselabel.errors import InputError


def serve(
    data: DataOption = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS")] = "127.0.0.1",
    port: PortOption = 8000,
) -> None:
    """Serve the pages and the API for a team; `fuselabel worker` does the background work."""
    from fuselabel import fusion
    from fuselabel.cli.serving import bind, broker_notifier, run_http
    from fuselabel.points.warm_up import warm_up as warm_up_points
    from fuselabel.server.jobs.dispatcher import dispatching

    settings = read_settings(data)
    notify = broker_notifier(settings)
    if notify is None:
        raise InputError("Set FUSELABEL_BROKER_URL, or use `fuselabel up` on a single machine.")
    listener = bind(host, port)
    server = open_server(settings)
    fusion.warm_up()
    warm_up_points()
    url = f"http://{host}:{listener.getsockname()[1]}"
    with dispatching(server.database, notify):
        run_http(server, listener, lambda: print(f"Serving on {url}", flush=True))
