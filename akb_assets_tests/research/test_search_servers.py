import json
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from mcp.types import CallToolResult, TextContent, Tool

from akb_assets.errors import BadRecordError
from akb_assets.research.results import urls_in
from akb_assets.research.search_tools import search_tool
from akb_assets.research.searching import search
from akb_assets.research.servers import configured_servers
from akb_assets.settings import load_settings
from akb_assets_tests.driving import free_port
from akb_assets_tests.scripted_model import wait_until

A, B = "https://a.example/one", "https://b.example/wiki/Two_(number)"
KEY = "hush-hush-4711"


def servers_of(config):
    Path("mcp.json").write_text(json.dumps({"mcpServers": config}))
    problems = []
    return configured_servers(load_settings(), problems), problems


@pytest.mark.parametrize(
    "texts",
    [
        [json.dumps({"results": [{"url": A, "icon": {"url": "https://i.example"}}, {"url": B}]})],
        [json.dumps({"organic": [{"link": A}, {"link": f"{A}#top"}, {"link": B}]})],
        [f"- [One]({A}): words\n- [Two]({B})"],
        [f"An answer.\n\nCitations:\n[1] {A}.\n[2] {B}\n[3] file:///notes.txt"],
    ],
)
def test_results_are_read_in_the_usual_shapes(texts):
    content = [TextContent(type="text", text=text) for text in texts]
    assert urls_in(CallToolResult(content=content)) == [A, B]


@pytest.mark.parametrize(
    ("names", "named", "chosen"),
    [
        (["brave_local_search", "brave_web_search"], "", "brave_web_search"),
        (["tavily-extract", "tavily-search"], "", "tavily-search"),
        (["fetch_content", "search"], "", "search"),
        (["webSearchExa"], "", "webSearchExa"),
        (["search_and_replace", "search_files", "search_emails", "deep_research"], "", None),
        (["search", "lookup"], "lookup", "lookup"),
        (["search"], "lookup", None),
    ],
)
def test_only_a_plain_search_or_the_named_tool_is_called(names, named, chosen):
    schema = {"type": "object", "properties": {"count": {}, "query": {}}}
    tools = [Tool(name=name, input_schema=schema) for name in names]
    if chosen:
        tool = search_tool(tools, named, {})
        assert (tool.name, tool.arguments("kiln")) == (chosen, {"query": "kiln"})
    else:
        with pytest.raises(BadRecordError, match="searchTool"):
            search_tool(tools, named, {})


def test_other_required_arguments_come_from_the_entry_or_their_defaults():
    parameters = {"q": {}, "region": {}, "depth": {"default": "basic"}}
    schema = {"type": "object", "properties": parameters, "required": list(parameters)}
    tools = [Tool(name="google_search", input_schema=schema)]
    with pytest.raises(BadRecordError, match="needs region beside the query"):
        search_tool(tools, "", {})
    arguments = search_tool(tools, "", {"region": "no"}).arguments("kiln")
    assert arguments == {"q": "kiln", "region": "no", "depth": "basic"}


def test_stdio_and_http_and_their_faults(search_entry, monkeypatch, capfd, caplog, site):
    monkeypatch.setenv("MY_KEY", KEY)
    stdio = search_entry({"good": [A, f"{B}?key={KEY}"]}) | {"env": {"SEARCH_KEY": "${MY_KEY}"}}
    port = free_port()
    command = [stdio["command"], *stdio["args"], str(port)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def is_up():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    signed = {"headers": {"Authorization": "Bearer ${MY_KEY}"}}
    servers, problems = servers_of(
        {
            "stdio": stdio,
            "http": {"url": f"http://127.0.0.1:{port}/mcp"} | signed,
            "absent": {"command": "./no-such-program"},
            "dies": stdio | {"args": ["-c", f"print('{KEY}')"]},
            "no-mcp": {"url": f"{site.url}/?key=${{MY_KEY}}"},
            "off": stdio | {"disabled": True},
        }
    )
    try:
        wait_until(is_up)
        answers = search(servers, ["fail", "good"], 60)
        [slow] = search(servers[1:2], ["hang", "good"], 2)
    finally:
        process.kill()
        process.wait()
    assert not problems
    assert [each.urls for each in answers] == [{"good": [A]}] * 2 + [{}] * 3
    assert [len(each.problems) for each in answers] == [1] * 5
    assert slow.urls == {"good": [A]} and "in time" in slow.problems[0]
    assert KEY not in repr([each.problems for each in answers]) + repr(capfd.readouterr())
    assert KEY not in caplog.text
