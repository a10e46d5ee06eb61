"""A model worker's calls to the server."""

import time
from collections.abc import Sequence

import httpx
import msgspec

from fuselabel import worker_protocol as protocol
from fuselabel.errors import FuselabelError

# With httpx's back-off, about a minute: enough to outlast a restart of the server.
CONNECTION_RETRIES = 8
# Failing at once would use up the tries of a whole backlog of frames within one short outage.
OUTAGE_SECONDS = 600
OUTAGE_PAUSE_SECONDS = 2
OUTAGES = (502, 503, 504, 507)


class ServerError(FuselabelError):
    pass


def connect(url: str, token: str) -> httpx.Client:
    return httpx.Client(
        base_url=url,
        headers={"Authorization": f"Bearer {token}"},
        transport=httpx.HTTPTransport(retries=CONNECTION_RETRIES),
        timeout=120,
    )


class ServerLink:
    def __init__(self, client: httpx.Client) -> None:
        self.client = client

    def heartbeat(self, heartbeat: protocol.Heartbeat) -> None:
        self._call("POST", "heartbeat", heartbeat, patience=0)

    def claim(
        self,
        frames: int,
        avoid_projects: Sequence[int] = (),
        frames_to_embed: int = 1,
        runs_mmdet3d: bool = False,
    ) -> protocol.Work | None:
        claim = protocol.Claim(frames, list(avoid_projects), frames_to_embed, runs_mmdet3d)
        answer = self._call("POST", "claim", claim, patience=0)
        work: protocol.Work | None = msgspec.msgpack.decode(answer, type=protocol.Work | None)
        return work

    def media(self, media_id: str) -> bytes:
        return self._call("GET", f"media/{media_id}")

    def report(self, event: str, job_id: int, outcome: object) -> None:
        self._call("POST", f"{event}/{job_id}", outcome)

    def report_frames(self, reports: Sequence[protocol.FrameReport | protocol.PhotoReport]) -> None:
        for path, kind in (("detections", protocol.FrameReport), ("vectors", protocol.PhotoReport)):
            if alike := [report for report in reports if isinstance(report, kind)]:
                self._call("POST", path, alike)

    def _call(
        self, method: str, path: str, message: object = None, patience: float = OUTAGE_SECONDS
    ) -> bytes:
        deadline = time.monotonic() + patience
        while (response := self._send(method, path, message)).status_code in OUTAGES:
            if time.monotonic() >= deadline:
                break
            time.sleep(OUTAGE_PAUSE_SECONDS)
        if not response.is_success:
            is_ours = response.headers.get("content-type") == "application/json"
            cause = response.json().get("detail") if is_ours else response.text[:300]
            raise ServerError(f"The server answered {response.status_code}: {cause}")
        return response.content

    def _send(self, method: str, path: str, message: object) -> httpx.Response:
        try:
            return self.client.request(
                method,
                f"/api/worker/{path}",
                content=None if message is None else msgspec.msgpack.encode(message),
                headers={"Content-Type": protocol.CONTENT_TYPE},
            )
        except httpx.HTTPError as error:
            raise ServerError(f"{self.client.base_url} cannot be reached: {error}") from error
