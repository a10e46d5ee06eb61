"""What the OpenAPI schema cannot learn from the routes alone."""

from typing import Any

from fastapi import FastAPI

from fuselabel.server.accounts.caller import Role
from fuselabel.server.web.access import Rule, rule_of

INTRODUCTION = """\
Send `Authorization: Bearer TOKEN`, with a token from your account page or from `fuselabel token`.
**Try it out** uses this browser's session, and changes real data.

An error is `{"detail": "one sentence"}`. A call without a valid token gets 401, and one that your
role does not allow 403. Projects that you are not in, and their frames and files, answer 404.

A list that has a `next_cursor` comes in pages: pass it as `cursor` until it is null.
"""
HOLDERS = {
    Role.ANNOTATOR: "every member of the project",
    Role.REVIEWER: "the project's reviewers and leads",
    Role.LEAD: "the project's leads",
}


def describe_api(app: FastAPI) -> None:
    """Add the bearer scheme, and to each call who may make it."""
    generate = app.openapi
    app.description = INTRODUCTION

    def openapi() -> dict[str, Any]:
        schema = generate()
        if "security" not in schema:
            _add_access(schema)
        return schema

    app.openapi = openapi  # type: ignore[method-assign]


def _add_access(schema: dict[str, Any]) -> None:
    schema["security"] = [{"token": []}]
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for operations in schema["paths"].values():
        for operation in operations.values():
            rule = rule_of(operation["operationId"])
            who = HOLDERS[rule] if isinstance(rule, Role) else rule
            operation["description"] = f"{operation.get('description', '')}\n\n*For {who}.*"
            if rule == Rule.PUBLIC:
                operation["security"] = []
