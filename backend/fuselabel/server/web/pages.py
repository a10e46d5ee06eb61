"""The built front end. It holds no data, so it is served to anyone."""

from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

STATIC = Path(__file__).parents[1] / "static"


class Pages(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=STATIC, check_dir=False)

    async def check_config(self) -> None:
        """A checkout that has not built its front end still serves the API."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        if scope["path"].startswith("/api/"):
            raise HTTPException(404, f"There is no call {scope['method']} {scope['path']}.")
        if not (STATIC / "index.html").exists():
            return PlainTextResponse("The front end is not built. Run `make frontend`.", 503)
        # The page routes by itself, so any address that is not a file gets the page.
        response = await super().get_response(path if Path(path).suffix else "index.html", scope)
        hashed = scope["path"].startswith("/assets/")
        response.headers["Cache-Control"] = "max-age=31536000, immutable" if hashed else "no-cache"
        return response
