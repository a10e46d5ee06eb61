import sys
from typing import TYPE_CHECKING, Annotated

import typer

from fuselabel.cli.options import DataOption, open_server, read_settings

if TYPE_CHECKING:
    from fuselabel.server.context import Server

PortOption = Annotated[int, typer.Option(metavar="N", help="The server's port, for the link")]


def token(
    data: DataOption = None,
    worker: Annotated[bool, typer.Option("--worker", help="Print the workers' token")] = False,
    link: Annotated[bool, typer.Option("--link", help="Print a link that signs in")] = False,
    port: PortOption = 8000,
) -> None:
    """Print a new API token of the administrator."""
    settings = read_settings(data)
    if settings.database_url is None and not settings.data_dir.exists():
        folder = settings.data_dir.resolve()
        print(f"{folder} is new. For a server that is running, give its --data.", file=sys.stderr)
    server = open_server(settings)
    if worker:
        print(server.worker_token)
    elif link:
        print(sign_in_link(server, f"http://127.0.0.1:{port}"))
    else:
        print(_issue(server, "api_token"))


def recover(
    name: Annotated[str, typer.Argument(help="The account")] = "admin",
    data: DataOption = None,
    port: PortOption = 8000,
) -> None:
    """Print a link that sets an account's password, and enable the account."""
    from fuselabel.server.accounts.links import link_to
    from fuselabel.server.accounts.passwords import recover_account

    server = open_server(read_settings(data))
    with server.database.write() as session:
        secret = recover_account(session, name=name)
    print(link_to(server.settings, f"http://127.0.0.1:{port}", "reset", secret))


def sign_in_link(server: "Server", local_url: str, page: str = "") -> str:
    from fuselabel.server.accounts.links import link_to

    path = f"signin{page and '?next=' + page}"
    return link_to(server.settings, local_url, path, _issue(server, "sign_in_link"))


def _issue(server: "Server", kind: str) -> str:
    from fuselabel.server.accounts.models import CredentialKind
    from fuselabel.server.accounts.service import issue_secret

    with server.database.write() as session:
        return issue_secret(session, user_id=server.administrator_id, kind=CredentialKind(kind))
