"""Puts queries to MCP search servers. What a server says in an error may hold a key, and is dropped."""

import logging
import os
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO
from urllib.parse import unquote

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent, Tool

from akb_assets.errors import BadRecordError
from akb_assets.research.results import urls_in
from akb_assets.research.search_tools import search_tool
from akb_assets.research.servers import Program, Server

MAX_FAILED_QUERIES = 3
PAUSE_SECONDS = 1.1
"""Between the queries to a server that has complained of their rate. Free plans allow one a second."""

# DuckDuckGo's server would give a token of its own in place of each long URL.
_USUAL_ENVIRONMENT = {"DDG_REF_URL_THRESHOLD": "0"}
# Brave's server calls this an error.
_NOTHING_FOUND = re.compile(r"^no (?:\w+ )?results\b", re.I | re.M)
_TOO_FAST = re.compile(r"\b429\b|rate.?limit|too many requests", re.I)
_BAD_KEY = re.compile(r"\b40[13]\b|unauthori[sz]ed|api.?key|subscription.token", re.I)


class _TooFastError(BadRecordError):
    """The same query may work after a pause."""


@dataclass
class Answers:
    server: Server
    urls: dict[str, list[str]] = field(default_factory=dict)
    """By query, for those that it answered."""
    problems: list[str] = field(default_factory=list)


def search(servers: Sequence[Server], queries: Sequence[str], seconds: float) -> list[Answers]:
    """The servers side by side. Starting one, and each query, may take `seconds`."""
    answers = [Answers(server) for server in servers]

    async def ask_all() -> None:
        async with anyio.create_task_group() as group:
            for each in answers:
                group.start_soon(_ask, each, queries, seconds, unread)

    with _unlogged(), Path(os.devnull).open("w") as unread:
        anyio.run(ask_all)
    return answers


async def _ask(answers: Answers, queries: Sequence[str], seconds: float, unread: TextIO) -> None:
    server = answers.server
    try:
        with anyio.fail_after(seconds) as limit:
            async with _connected(server, seconds, unread) as client:
                session = _Session(client, server, await _tools(client), seconds)
                limit.deadline += (seconds + 2 * PAUSE_SECONDS) * (len(queries) + 1)
                for query in queries:
                    try:
                        answers.urls[query] = await session.urls_for(query)
                    except (TimeoutError, BadRecordError) as error:
                        answers.problems.append(f"Server {server.name} {_why(error)}: {query}")
                        if len(answers.problems) == MAX_FAILED_QUERIES:
                            return
    except Exception as error:  # A server can fail in any way, and that costs only its results.
        answers.problems.append(f"Server {server.name} {_why(error)}.")


class _Session:
    def __init__(self, client: Client, server: Server, tools: list[Tool], seconds: float) -> None:
        self._client, self._secrets, self._seconds = client, server.secrets, seconds
        self._tool = search_tool(tools, server.search_tool, server.search_arguments)
        self._pause = 0.0

    async def urls_for(self, query: str) -> list[str]:
        """Without those that hold one of the server's keys."""
        try:
            urls = await self._call(query)
        except _TooFastError:
            self._pause = PAUSE_SECONDS
            urls = await self._call(query)
        return [
            url
            for url in urls
            if not any(key in url or key in unquote(url) for key in self._secrets)
        ]

    async def _call(self, query: str) -> list[str]:
        await anyio.sleep(self._pause)
        try:
            with anyio.fail_after(self._seconds):
                result = await self._client.call_tool(self._tool.name, self._tool.arguments(query))
        except MCPError as error:
            raise _refusal(str(error)) from None
        if not result.is_error:
            return urls_in(result)
        said = "\n".join(each.text for each in result.content if isinstance(each, TextContent))
        if _NOTHING_FOUND.search(said):
            return []
        raise _refusal(said)


def _refusal(said: str) -> BadRecordError:
    if _TOO_FAST.search(said):
        return _TooFastError("is over its rate limit or quota")
    if _BAD_KEY.search(said):
        return BadRecordError("has no key that its service accepts")
    return BadRecordError("gave an error (check its key, its quota and `searchArguments`)")


async def _tools(client: Client) -> list[Tool]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools


@asynccontextmanager
async def _connected(server: Server, seconds: float, unread: TextIO) -> AsyncIterator[Client]:
    place = server.place
    async with AsyncExitStack() as stack:
        if isinstance(place, Program):
            # The client adds only PATH, HOME and the like: no key of AKB's own.
            env = _USUAL_ENVIRONMENT | place.env
            process = StdioServerParameters(
                command=place.command, args=place.args, env=env, cwd=place.cwd
            )
            transport = stdio_client(process, unread)
        elif place.is_sse:
            transport = sse_client(place.url, place.headers, seconds)
        else:
            http = httpx2.AsyncClient(headers=place.headers, timeout=2 * seconds)
            await stack.enter_async_context(http)
            transport = streamable_http_client(place.url, http_client=http)
        yield await stack.enter_async_context(Client(transport, validate_tool_results=False))


def _why(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, BadRecordError):
        return str(error)
    if isinstance(error, TimeoutError | httpx2.TimeoutException):
        return "did not answer in time (research.search_seconds)"
    if isinstance(error, httpx2.TransportError):
        return "cannot be reached; check its `url` and `headers`"
    if isinstance(error, OSError):
        return f"cannot be started: {error.strerror}; check its `command` and `cwd`"
    return "stopped, refused or does not speak MCP; check its entry and its key"


@contextmanager
def _unlogged() -> Iterator[None]:
    """These libraries log URLs, and whatever a server prints."""
    levels = {log: log.level for log in map(logging.getLogger, ("mcp", "client", "httpx2"))}
    for log in levels:
        log.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for log, level in levels.items():
            log.setLevel(level)
