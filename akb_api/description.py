"""The OpenAPI document: FastAPI's own, with each route's audience, refusals and example."""

import json
from pathlib import Path
from typing import Any

from fastapi import FastAPI

from akb_api.gate import Policy
from akb_api.routing import GuardedRoute

EXAMPLES = Path(__file__).with_name("examples.json")

_SCHEMES = {
    "key": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
    "bearer": {"type": "http", "scheme": "bearer"},
}
_HEADERS: dict[str, tuple[str, dict[str, Any]]] = {
    "X-Persona": (
        "Picks the payload. With a key it can only lower the persona to `user`.",
        {"enum": ["user", "manager", "developer"]},
    ),
    "X-Workspace": (
        "Picks the workspace. With a key it must be the key's own.",
        {"pattern": "^[a-z0-9][a-z0-9_-]{0,63}$"},
    ),
    "X-Approval-Token": ("The token in the portal link, in place of an approver key.", {}),
}
_REFUSAL = {
    "title": "Refusal",
    "type": "object",
    "properties": {"detail": {"type": "string"}},
    "required": ["detail"],
}


def describe(app: FastAPI) -> dict[str, Any]:
    if app.openapi_schema:
        return app.openapi_schema
    document = FastAPI.openapi(app)
    schemas = document["components"]["schemas"]
    for name in ("HTTPValidationError", "ValidationError"):
        schemas.pop(name, None)
    schemas["Refusal"] = _REFUSAL
    document["components"]["securitySchemes"] = _SCHEMES
    examples = json.loads(EXAMPLES.read_bytes())
    for route in app.routes:
        assert isinstance(route, GuardedRoute)
        for method in route.methods or () if route.include_in_schema else ():
            operation = document["paths"][route.path_format][method.lower()]
            _add_policy(operation, route.policy)
            if example := examples.get(f"{method} {route.path_format}"):
                success = operation["responses"][str(route.status_code or 200)]
                success["content"]["application/json"].setdefault("example", example)
    return document


def _add_policy(operation: dict[str, Any], policy: Policy) -> None:
    operation["x-audience"] = policy.audience
    if policy.audience == "public":
        return
    operation["security"] = [{name: []} for name in _SCHEMES] + [{}]
    operation.setdefault("parameters", []).extend(
        {"name": name, "in": "header", "description": text, "schema": {"type": "string", **schema}}
        for name, (text, schema) in _HEADERS.items()
        if name != "X-Approval-Token" or policy.audience == "approver"
    )
    responses = operation["responses"]
    responses.pop("422", None)
    if policy.kept:
        responses["304"] = {"description": "The answer still has the ETag in If-None-Match."}
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}}
    responses.setdefault("4XX", {"description": "Refused; `detail` says why.", "content": content})
    responses.setdefault("503", {"description": "It cannot be done now.", "content": content})
