"""The OpenAPI document. With REWRITE_API_FILES=1 these tests rewrite the files that they check."""

import json
import os
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from akb_api.description import EXAMPLES
from akb_assets.bundled_files import bundled
from akb_assets.door.intake import SAMPLE_DOCUMENTS
from akb_assets_tests.api.calls import CALLS
from akb_assets_tests.api.serving import TOKEN, client_of

FROZEN_FILE = Path(__file__).with_name("frozen-openapi.json")
FROZEN = {
    "/health": "get",
    "/v1/index": "get",
    "/v1/cells": "get",
    "/v1/cells/{cell_id}": "get",
    "/v1/cells/{cell_id}/exemplars": "get",
    "/v1/cells/{cell_id}/failure-modes": "get",
    "/v1/datasets": "post",
    "/v1/economics": "get",
}
REWRITE = bool(os.environ.get("REWRITE_API_FILES"))


@pytest.fixture
def document(akb):
    return client_of(akb).get("/openapi.json").json()


def without_prose(node):
    if isinstance(node, list):
        return [without_prose(each) for each in node]
    if not isinstance(node, dict):
        return node
    return {
        key: without_prose(value)
        for key, value in node.items()
        if key not in ("example", "examples")
        and not (key in ("description", "summary", "title") and isinstance(value, str))
    }


def shortened(node):
    if isinstance(node, list):
        return [shortened(each) for each in node[: 1 if node and type(node[0]) is dict else 2]]
    if isinstance(node, dict):
        return {key: shortened(value) for key, value in node.items()}
    return f"{node[:160]}..." if isinstance(node, str) and len(node) > 160 else node


def test_the_frozen_api_has_not_drifted(document):
    paths = {path: {method: document["paths"][path][method]} for path, method in FROZEN.items()}
    frozen = {"paths": paths, "schemas": {}}
    while new := set(re.findall(r'schemas/([^"]+)"', json.dumps(frozen))) - set(frozen["schemas"]):
        frozen["schemas"] |= {name: document["components"]["schemas"][name] for name in new}
    frozen = without_prose(frozen)
    if REWRITE:
        FROZEN_FILE.write_text(json.dumps(frozen, indent=1, sort_keys=True) + "\n")
    assert frozen == json.loads(FROZEN_FILE.read_text())


@pytest.fixture
def documented(built):
    """Only the examples need rules, passages, a gap and a ticket."""
    if REWRITE:
        built.run("docs", "add", bundled(SAMPLE_DOCUMENTS))
        built.run("ask", "Is there a free trial?")
        ticket = built.json("tickets", "propose", "Document the free trial")
        built.run("proposals", "approve", ticket["id"])


@pytest.mark.parametrize("route", ["/v1/rules", "/v1/rules/contradictions", "/v1/documents"])
def test_the_examples_of_documents_and_rules_show_something(route):
    assert REWRITE or json.loads(EXAMPLES.read_bytes())[f"GET {route}"]["items"]


def test_answers_and_examples_fit_their_schemas(built, documented, held, document):
    examples = {}
    with client_of(built, {"X-Approval-Token": TOKEN}) as client:
        for call in CALLS:
            method, path = call.route.split()
            success = document["paths"].get(path, {}).get(method.lower(), {}).get("responses", {})
            described = success.get("200", {}).get("content", {}).get("application/json", {})
            if not described.get("schema"):
                continue
            schema = Draft202012Validator(
                described["schema"] | {"components": document["components"]}
            )
            personas = ["user", "manager", "developer"]
            for persona in [call.audience] if call.audience in personas else personas:
                response = call.make(client, held, {"X-Persona": persona})
                if response.status_code == 200:
                    schema.validate(response.json())
                    if persona == "developer" or call.route not in examples:
                        examples[call.route] = shortened(response.json())
            if not REWRITE and examples.get(call.route):
                schema.validate(described["example"])
    if REWRITE:
        EXAMPLES.write_text(json.dumps(examples, indent=1) + "\n")
