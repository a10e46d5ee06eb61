"""Whatever is sent to any route, the answer is no 500, and is as the reference describes it."""

import json
import random
import re
import uuid
from contextlib import suppress

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.support.api import as_proposed, detection, unanimous

SPOILERS = [
    *('"a\\u0000b"', '"\\ud800"', '""', json.dumps("é" * 3000), '"../%_\\\\"'),
    *("-1", "0", str(2**31), str(2**63), "9" * 400, "1e999", "NaN", "-1e308", "1e-320"),
    *("null", "true", "[]", "{}", '{"a\\u0000": 1}', "[" * 300 + "]" * 300, "[" * 5000),
]
QUERY_SPOILERS = [
    "a\0b",
    "",
    "-1",
    str(2**31),
    str(2**63),
    "9" * 400,
    "nan",
    "inf",
    "é" * 3000,
    "%_\\",
]
# After these the caller could do no more, or there would be nothing left to work on.
ENDS_THE_RUN = {"delete_project", "sign_out", "revoke_token", "revoke_user_token"}
# It rightly answers 503 here, as no worker is running.
HEALTH = "check_everything"
JSON = {"Content-Type": "application/json"}


class World:
    """A project with something of everything, so that requests get past the lookups."""

    def __init__(self, api, member):
        self.api, self.problems, self.statuses = api, set(), []
        project, media = api.create_project(), api.upload()
        found = unanimous(detection("car", [10, 10, 90, 60]))
        frames = [
            {"name": str(n), "media": media, "scene": "s", "index": n, "detections": found}
            for n in range(8)
        ]
        api.push(project, frames)
        api.submit(task := api.next(project))
        frame = task["frame"]["id"]
        api.post(f"/projects/{project}/rounds/chosen", {"frame_ids": [frame + 1]})
        self.ids = {"project_id": project, "frame_id": frame, "media_id": media, "track": 0}
        self.ids |= {
            "user_id": member(project, "annotator").user_id,
            "class_id": 1,
            "detector_id": 1,
        }

    def path(self, template):
        def fill(found):
            fresh = uuid.uuid4() if found[1] in ("edit_id", "review_id") else 1
            return str(self.ids.get(found[1], fresh))

        return re.sub(r"\{(\w+)\}", fill, template)

    def fitted(self, example):
        """The reference's example, made to fit this project."""
        frame = self.api.open(self.ids["frame_id"])
        known = {"media": self.ids["media_id"], "objects": as_proposed(frame)}
        known |= dict.fromkeys(("base_revision", "revision"), frame["frame"]["revision"])
        known |= {"frame_ids": [self.ids["frame_id"]], "user_id": self.ids["user_id"]}

        def fit(value):
            if isinstance(value, dict):
                return {"a" if k == "mine" else k: known.get(k, fit(v)) for k, v in value.items()}
            return [fit(item) for item in value] if isinstance(value, list) else value

        return fit(example)

    def send(self, method, path, **request):
        try:
            response = self.api.http.request(method, path, **request)
        except (httpx.InvalidURL, UnicodeError):
            if "content" in request:
                raise
            return None
        except Exception as error:
            self.problems.add(f"{method} {path} {request!r:.300}: {error!r:.200}")
            return None
        self.statuses.append(response.status_code)
        if response.status_code >= 500:
            self.problems.add(f"{method} {path} {request!r:.300}: {response.text:.200}")
        return response

    def check(self):
        assert not self.problems, "\n".join(sorted(self.problems))
        assert 200 in self.statuses
        assert 422 in self.statuses


@pytest.fixture
def world(api, member, cheap_hashes):
    return World(api, member)


def operations(reference):
    for template, methods in reference["paths"].items():
        for method, operation in methods.items():
            if operation["operationId"] not in {*ENDS_THE_RUN, HEALTH}:
                yield method.upper(), template, operation


def examples_of(reference, operation):
    content = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
    names = re.findall(r"#/components/schemas/([\w-]+)", json.dumps(content))
    schemas = [reference["components"]["schemas"][name] for name in names]
    return [example for schema in schemas for example in schema.get("examples", [])]


def places(value):
    """Every way to put a marker in the place of the value or of one of its parts."""
    yield "SPOILER"
    if isinstance(value, dict):
        for key in value:
            yield from ({**value, key: changed} for changed in places(value[key]))
    elif isinstance(value, list) and value:
        yield from ([changed, *value[1:]] for changed in places(value[0]))


@pytest.mark.parametrize("share", [0.02, pytest.param(1, marks=pytest.mark.slow)])
def test_spoilt_examples_get_clear_errors(world, app, run_fusion_jobs, share):
    reference, lots = app.openapi(), random.Random(0)

    def some(values):
        return [value for value in values if lots.random() < share]

    for method, template, operation in operations(reference):
        parameters = operation.get("parameters", [])
        needed = {p["name"]: "1" for p in parameters if p["in"] == "query" and p.get("required")}
        for parameter in parameters:
            for spoiler in some(QUERY_SPOILERS):
                if parameter["in"] == "query":
                    query = needed | {parameter["name"]: spoiler}
                    world.send(method, world.path(template), params=query)
                else:
                    spoilt = template.replace(
                        f"{{{parameter['name']}}}", spoiler.replace("\0", "%00")
                    )
                    world.send(method, world.path(spoilt), params=needed)
        for example in examples_of(reference, operation):
            for marked in places(world.fitted(example)):
                for spoiler in some(SPOILERS):
                    body = json.dumps(marked).replace('"SPOILER"', spoiler)
                    world.send(method, world.path(template), content=body, headers=JSON)
    world.check()
    run_fusion_jobs()
    assert world.api.progress(world.ids["project_id"])["errors"] == []


@pytest.mark.parametrize("server", ["postgresql"], indirect=True)
@pytest.mark.parametrize(
    ("share", "count"), [(0.1, 3), pytest.param(1, 10, marks=pytest.mark.slow)]
)
def test_schemathesis_finds_no_fault(world, app, share, count):
    reference, lots = app.openapi(), random.Random(0)
    schema = schemathesis.openapi.from_dict(reference)
    for method, template, _ in operations(reference):
        for mode in schemathesis.GenerationMode if lots.random() < share else ():
            with suppress(Unsatisfiable, pytest.skip.Exception, schemathesis.core.control.SkipTest):
                try_generated(world, schema[template][method], mode, count)
    world.check()


def try_generated(world, operation, mode, count):
    @seed(0)
    @settings(
        max_examples=count,
        phases=[Phase.generate],
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(generation_mode=mode))
    def try_one(case):
        request = {"params": case.query}
        if case.media_type == "application/json":
            request |= {"content": json.dumps(case.body, default=repr), "headers": JSON}
        elif isinstance(getattr(case.body, "data", None), bytes):
            request["content"] = case.body.data
        response = world.send(case.method.upper(), world.path(operation.path), **request)
        if response is not None:
            try:
                case.validate_response(response, checks=[response_schema_conformance])
            except FailureGroup as failures:
                world.problems.add(f"{operation.label}: {failures.exceptions[0]!s:.400}")

    try_one()
