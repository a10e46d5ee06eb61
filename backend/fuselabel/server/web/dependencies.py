from typing import Annotated

from fastapi import Depends, Path, Query, Request

from fuselabel.server.accounts.caller import Caller
from fuselabel.server.context import Server
from fuselabel.server.fields import MAX_BIG_ID, MAX_ID


# These are async only so that FastAPI does not hand them to a thread.
async def _server(request: Request) -> Server:
    server: Server = request.app.state.server
    return server


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


CurrentServer = Annotated[Server, Depends(_server)]
CurrentCaller = Annotated[Caller, Depends(_caller)]
PathId = Annotated[int, Path(ge=0, le=MAX_ID)]
PathBigId = Annotated[int, Path(ge=0, le=MAX_BIG_ID)]
MediaId = Annotated[str, Path(pattern="^[0-9a-f]{64}$")]
Cursor = Annotated[str, Query(pattern=r"^[0-9]{0,18}$", description="A page's `next_cursor`")]
Limit = Annotated[int, Query(ge=1, le=1000)]
