import json
from pathlib import Path

import pytest

from akb_assets.errors import AkbError
from akb_assets.research.servers import Endpoint, Program, configured_servers
from akb_assets.settings import load_settings

KEY = "hush-hush-4711"
CLAUDE = """{"globalShortcut": "", "mcpServers": {"web": {
    "command": "npx ", "args": ["-y", "finder"], "env": {"KEY": "${MY_KEY}", "SAFE": "${NO:-true}"}
}}}"""
CURSOR = """{"mcpServers": {"web": {
    "command": "npx -y finder", "envFile": ".env", "env": {"KEY": "${env:MY_KEY}"}
}}}"""
VS_CODE = """{
    // Asked for when the server first starts.
    "inputs": [{"type": "promptString", "id": "web-key", "password": true}],
    "servers": {"web": {
        "type": "stdio", "command": "npx", "args": ["-y", "finder",], "cwd": "${workspaceFolder}",
        "env": {"KEY": "${input:web-key}", "SAFE": true, "PROXY": null},
    }},
}"""


def read(text, name="mcp.json", encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding)
    problems = []
    return configured_servers(load_settings(research={"mcp_config": name}), problems), problems


def entry(**fields):
    return json.dumps({"mcpServers": {"web": fields}})


@pytest.mark.parametrize(
    ("name", "text"),
    [("claude.json", CLAUDE), (".cursor/mcp.json", CURSOR), (".vscode/mcp.json", VS_CODE)],
)
def test_each_clients_file_gives_the_same_server(name, text, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    monkeypatch.setenv("MCP_INPUT_WEB_KEY", KEY)
    Path(".env").write_text("SAFE=true\nKEY=overridden\n")
    [server], problems = read(text, name, "utf-8-sig")
    assert server.place == Program(
        "npx", ["-y", "finder"], {"KEY": KEY, "SAFE": "true"}, Path.cwd()
    )
    assert (server.secrets, problems) == ({KEY}, [])


@pytest.mark.parametrize(
    ("path", "kind", "is_sse"),
    [("/mcp", "", False), ("/sse", "", True), ("/events", "sse", True), ("/sse", "http", False)],
)
def test_the_transport_follows_the_type_or_else_the_url(path, kind, is_sse):
    url = f"https://search.example{path}?apiKey={KEY}"
    [server], _ = read(entry(url=url, type=kind))
    assert (server.place, server.secrets) == (Endpoint(url, {}, is_sse), {KEY})


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"command": "x", "env": {"K": "${UNSET_ONE}"}}, "UNSET_ONE is not set"),
        ({"command": "x", "env": {"K": "${input:api-key}"}}, "MCP_INPUT_API_KEY is not set"),
        ({"command": "x", "args": KEY}, "Expected `array`"),
        ({"command": f"x '{KEY}"}, "No closing quotation"),
        ({"command": "x", "envFile": KEY}, "`envFile` does not exist"),
        ({"command": "x", "sandboxEnabled": True}, "sandbox"),
        ({"url": f"search.example/{KEY}"}, "must start with http"),
        ({"url": f"http://[{KEY}]"}, "malformed"),
        ({"command": " "}, "either `command` or `url`"),
        ({}, "either `command` or `url`"),
    ],
)
def test_a_bad_entry_is_explained_without_quoting_it(fields, said):
    servers, [problem] = read(entry(**fields))
    assert not servers and said in problem and KEY not in problem


@pytest.mark.parametrize(
    ("text", "encoding", "said"),
    [
        (f'{{\n"mcpServers": {KEY}', "utf-8", "not valid JSON: see line 2"),
        ("", "utf-8", "not valid JSON"),
        (json.dumps({"web": {"command": KEY}}), "utf-8", "not of the form"),
        (json.dumps([KEY]), "utf-8", "not of the form"),
        (entry(command=KEY), "utf-16", "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_without_quoting_it(text, encoding, said):
    with pytest.raises(AkbError, match=said) as refusal:
        read(text, encoding=encoding)
    assert KEY not in str(refusal.value)
