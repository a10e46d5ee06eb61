"""The OpenAPI schema is the API's reference, so it must be complete."""

import pytest
from fastapi.routing import iter_route_contexts
from pydantic import TypeAdapter

from fuselabel.server.app import create_api


@pytest.fixture(scope="module")
def described():
    return create_api()


@pytest.fixture(scope="module")
def routes(described):
    routes = iter_route_contexts(described.routes)
    return [route for route in routes if route.include_in_schema]


def examples(schema, content):
    """Wherever OpenAPI lets them stand."""
    named = content["schema"].get("$ref", "").rpartition("/")[2]
    model = schema["components"]["schemas"].get(named, {})
    return [
        *(entry["value"] for entry in content.get("examples", {}).values()),
        *content["schema"].get("examples", ()),
        *model.get("examples", ()),
    ]


def test_every_call_says_what_it_does(routes):
    assert len(routes) > 100
    assert [route.name for route in routes if not route.description] == []


def test_every_json_body_has_an_example_that_the_call_would_take(described, routes):
    schema, lacking = described.openapi(), []
    for route in routes:
        [method] = route.methods
        body = schema["paths"][route.path_format][method.lower()].get("requestBody", {})
        if content := body.get("content", {}).get("application/json"):
            found = examples(schema, content)
            if not found:
                lacking.append(route.name)
            for example in found if route.body_field else ():
                TypeAdapter(route.body_field.field_info.annotation).validate_python(example)
    assert lacking == []


def test_calls_take_a_bearer_token_and_say_whom_they_are_for(described):
    schema = described.openapi()
    assert schema["components"]["securitySchemes"]["token"]["scheme"] == "bearer"
    assert schema["security"] == [{"token": []}]
    assert schema["paths"]["/api/health"]["get"]["security"] == []
    export = described.openapi()["paths"]["/api/projects/{project_id}/export"]["get"]
    assert export["description"].count("For the project's leads.") == 1
