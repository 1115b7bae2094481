"""Picks the web search among a server's tools, and fills in its arguments."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mcp.types import Tool

from akb_assets.errors import BadRecordError

_QUERY_NAMES = (
    "query q search_query searchQuery search_phrase keywords queries search_queries messages"
).split()
# Any other word makes it a search of something else (files, mail), or more than a search.
_PLAIN_WORDS = frozenset(
    """search websearch web internet online engine docs documentation bing brave ddg duckduckgo exa
    firecrawl google jina kagi linkup perplexity searx searxng serp serper tavily""".split()
)
_CITING_CHAT = "perplexity_ask"
"""The only tool of Perplexity's older server. Its answer lists the pages that it read."""


@dataclass(frozen=True)
class SearchTool:
    name: str
    query_parameter: str
    takes_list: bool
    other_arguments: Mapping[str, Any]

    def arguments(self, query: str) -> dict[str, Any]:
        is_chat = self.query_parameter == "messages"
        asked = {"role": "user", "content": query} if is_chat else query
        return {**self.other_arguments, self.query_parameter: [asked] if self.takes_list else asked}


def search_tool(tools: Sequence[Tool], named: str, given: Mapping[str, Any]) -> SearchTool:
    """`named` and `given` are the entry's `searchTool` and `searchArguments`."""
    offered = [tool for tool in tools if (tool.name == named if named else _is_search(tool))]
    offered.sort(key=lambda tool: (tool.name == _CITING_CHAT, "web" not in tool.name.lower()))
    for tool in offered:
        parameters = tool.input_schema.get("properties", {})
        required = [name for name in tool.input_schema.get("required", []) if name not in given]
        candidates = [name for name in _QUERY_NAMES if name in parameters]
        if query := next(iter(candidates or (required if named else [])), None):
            takes_list = parameters.get(query, {}).get("type") == "array"
            others = {name: parameters.get(name, {}) for name in required if name != query}
            return SearchTool(tool.name, query, takes_list, {**_defaults(others), **given})
    if named:
        raise BadRecordError("has no tool that takes a query under the name in `searchTool`")
    raise BadRecordError(
        "has no tool that is plainly a web search; name one in `searchTool`, or set `disabled`"
    )


def _defaults(schemas: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    if lacking := [name for name, schema in schemas.items() if "default" not in schema]:
        raise BadRecordError(f"needs {', '.join(lacking)} beside the query; set `searchArguments`")
    return {name: schema["default"] for name, schema in schemas.items()}


def _is_search(tool: Tool) -> bool:
    if (hints := tool.annotations) and hints.destructive_hint and not hints.read_only_hint:
        return False
    words = {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", tool.name)}
    is_plain = bool(words & {"search", "websearch"}) and words <= _PLAIN_WORDS
    return is_plain or tool.name == _CITING_CHAT
