"""Simulated annotators and a program that pushes frames. They try again as the editor does."""

import io
import random
import threading
import time
import uuid
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import httpx
from PIL import Image

from tests.support.api import CLASSES, DETECTORS, as_proposed, detection, drawn
from tests.support.services import wait_for

THINK_SECONDS = 0.5
EMPTY_QUEUE_SECONDS = 2
FRAMES_AHEAD = 150
PUSH_SIZE = 20


class DismissedError(Exception):
    pass


class Crowd:
    def __init__(self, urls, project, pusher_token, annotator_tokens):
        self.urls, self.project = urls, project
        # What the server has acknowledged.
        self.pushed, self.revisions, self.drafts = {}, {}, {}
        self.holders = defaultdict(set)
        self.setbacks = Counter()
        self._working, self._dismissed, self._resting = threading.Event(), False, set()
        self._pool = ThreadPoolExecutor(len(annotator_tokens) + 1)
        self._people = [self._pool.submit(self._push, pusher_token)]
        self._people += [self._pool.submit(self._label, *own) for own in annotator_tokens.items()]

    def work(self, submissions):
        """Go on working, and return once there are this many more submissions."""
        goal = len(self.revisions) + submissions
        self._working.set()
        self.wait_for(lambda: len(self.revisions) >= goal, f"{submissions} submissions")

    def rest(self):
        """Every request is seen to its end. Most people are left with a draft."""
        self._working.clear()
        self.wait_for(lambda: len(self._resting) == len(self._people), "everyone to rest")

    def wait_for(self, check, what):
        def checked():
            for person in self._people:
                assert not person.done() or person.result()
            return check()

        return wait_for(checked, what, 180)

    def dismiss(self):
        self._dismissed = True
        self._working.set()
        self._pool.shutdown()

    def _label(self, user_id, token):
        rng, call = random.Random(user_id), self._caller(token)
        while self._pause(rng):
            if (task := call("POST", f"/projects/{self.project}/next?resume=true")) is None:
                time.sleep(EMPTY_QUEUE_SECONDS)
                continue
            frame_id, base = task["frame"]["id"], task["frame"]["revision"]
            self.holders[frame_id].add(user_id)
            objects = [*as_proposed(task)[:2], drawn(rng.choice(CLASSES), _box(rng))]
            draft = {"base_version": 0, "writer": str(uuid.uuid4()), "sequence": 1}
            body = {"base_revision": base, "objects": objects}
            call("PUT", f"/frames/{frame_id}/draft", json=body | draft)
            self.drafts[frame_id, user_id] = _ids(objects)
            self._pause(rng)
            # A second thought takes the first one's lesson back.
            for final in [objects, objects[1:]][: rng.choice([1, 1, 2])]:
                body = {"base_revision": base, "objects": final}
                base = call("PUT", f"/frames/{frame_id}/annotation", json=body)["revision"]
                self.revisions[frame_id, base] = (user_id, _ids(final))
            del self.drafts[frame_id, user_id]

    def _push(self, token):
        rng, call, numbers = random.Random(0), self._caller(token), count()
        while self._pause(rng):
            media = call("POST", "/media?name=photo.jpg", content=_photo(rng))["id"]
            if len(self.pushed) - len(self.holders) < FRAMES_AHEAD:
                frames = [_frame(rng, next(numbers), media) for _ in range(PUSH_SIZE)]
                answer = call("POST", f"/projects/{self.project}/frames", json={"frames": frames})
                assert answer["errors"] == []
                self.pushed |= {frame["name"]: media for frame in frames}

    def _pause(self, rng):
        time.sleep(rng.uniform(0, 2 * THINK_SECONDS))
        self._resting.add(threading.get_ident())
        self._working.wait()
        self._resting.discard(threading.get_ident())
        return not self._dismissed

    def _caller(self, token):
        # Plain HTTP on loopback: loading certificates for each person would take seconds.
        http = httpx.Client(headers={"Authorization": f"Bearer {token}"}, timeout=120, verify=False)

        def call(method, path, **body):
            while not self._dismissed:
                try:
                    # As behind a proxy, any request may reach any API process.
                    answer = http.request(method, f"{random.choice(self.urls)}/api{path}", **body)
                except httpx.TransportError:
                    self.setbacks["cut off"] += 1
                else:
                    if answer.is_success:
                        return answer.json() if answer.content else None
                    assert answer.status_code in (503, 507), f"{path}: {answer} {answer.text}"
                    self.setbacks[answer.status_code] += 1
                time.sleep(THINK_SECONDS)
            raise DismissedError

        return call


def _ids(objects):
    return sorted(entry["id"] for entry in objects)


def _box(rng):
    x, y = rng.uniform(0, 150), rng.uniform(0, 150)
    return [x, y, x + 40, y + 40]


def _photo(rng):
    """A new one each time, with something for the square detector."""
    photo = Image.new("RGB", (200, 200), tuple(rng.choices(range(60), k=3)))
    photo.paste("white", list(map(round, _box(rng))))
    photo.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _frame(rng, number, media):
    objects = [detection(rng.choice(CLASSES), _box(rng), rng.random()) for _ in range(4)]
    found = {name: rng.sample(objects, 3) for name in DETECTORS}
    place = {"scene": f"scene {number // 20}", "index": number} if number % 20 < 4 else {}
    return {"name": f"{number}.jpg", "media": media, "detections": found, **place}
