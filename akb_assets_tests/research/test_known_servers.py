"""Stand-ins on loopback with the tool names, parameters and result layouts of well-known servers."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from akb_assets.research import searching
from akb_assets.research.servers import Endpoint, Server

A, B = "https://a.example/one", "https://b.example/wiki/Two_(number)"
STRAY = "https://stray.example/picture.png"
QUERY = 'kiln "will not cool"'
PAGES = [{"title": "A page", "url": url, "description": f"See {STRAY}"} for url in (A, B)]


def result(*texts, **more):
    return {"result": {"content": [{"type": "text", "text": text} for text in texts], **more}}


def listing(layout, separator="\n\n"):
    return separator.join(
        layout.format(n=n, url=url, stray=STRAY) for n, url in enumerate((A, B), 1)
    )


@dataclass
class StandIn:
    tools: str
    """All that it offers. A star marks the one to call."""
    reply: dict
    arguments: dict = field(default_factory=lambda: {"query": QUERY})


NUMBERED = "Found 2 search results:\n\n" + listing("{n}. **A page**\n   URL: {url}\n   See {stray}")
KNOWN = {
    "brave": StandIn(
        "brave_local_search brave_news_search *brave_web_search brave_summarizer",
        result("Summarizer key: abc", *map(json.dumps, PAGES)),
    ),
    "brave, the reference server": StandIn(
        "brave_local_search *brave_web_search",
        result(listing("Title: A page\nDescription: See {stray}\nURL: {url}")),
    ),
    "tavily": StandIn(
        "tavily_extract tavily_crawl *tavily_search tavily_map",
        result(
            "Detailed Results:\n\n"
            + listing(
                "Title: A page\nURL: {url}\nContent: Words\nSource: {stray}\nFavicon: {stray}"
            )
            + f"\n\nImages:\n\n[1] URL: {STRAY}"
        ),
    ),
    "exa": StandIn(
        "web_search_advanced_exa get_code_context_exa *web_search_exa web_fetch_exa",
        result(listing("Title: A page\nURL: {url}\nHighlights:\nLink: {stray}", "\n---\n")),
    ),
    "duckduckgo": StandIn(
        "fetch_content *search expand_link",
        result(NUMBERED, structuredContent={"result": NUMBERED}),
    ),
    "searxng": StandIn(
        "web_url_read *searxng_web_search",
        result(listing("Title: A page\nDescription: {stray}\nURL: {url}\nRelevance Score: 1.000")),
    ),
    "firecrawl": StandIn(
        "firecrawl_scrape firecrawl_map *firecrawl_search firecrawl_agent",
        result(json.dumps({"web": PAGES, "images": [{"url": STRAY}]}, indent=2)),
    ),
    "perplexity": StandIn(
        "perplexity_ask perplexity_research perplexity_reason *perplexity_search", result(NUMBERED)
    ),
    "perplexity, the older server": StandIn(
        "*perplexity_ask",
        result(f"Open {STRAY} first [1].\n\nCitations:\n" + listing("[{n}] {url}", "\n")),
        {"messages": [{"role": "user", "content": QUERY}]},
    ),
}


def described(name):
    is_chat = name in ("perplexity_ask", "perplexity_research", "perplexity_reason")
    parameter, kind = ("messages", "array") if is_chat else ("query", "string")
    properties = {"count": {"type": "number"}, parameter: {"type": kind}}
    schema = {"type": "object", "properties": properties, "required": [parameter]}
    return {"name": name, "inputSchema": schema}


class _Handler(BaseHTTPRequestHandler):
    """Speaks the protocol of 2025, as most servers in use do."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = {"jsonrpc": "2.0", "id": request.get("id"), **self.reply_to(request)}
        self.send_response(200 if "id" in request else 202)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        if "id" in request:
            self.wfile.write(json.dumps(reply).encode())

    def reply_to(self, request):
        match request["method"]:
            case "initialize":
                about = {"serverInfo": {"name": "stand-in", "version": "1"}}
                return {"result": {"protocolVersion": "2025-06-18", "capabilities": {}, **about}}
            case "tools/list":
                return {"result": {"tools": self.server.tools}}
            case "tools/call":
                self.server.calls.append(
                    (request["params"]["name"], request["params"]["arguments"])
                )
                return self.server.replies.pop(0)
        return {"error": {"code": -32601, "message": "Method not found"}}

    def log_message(self, *_):
        pass


def search(tools, replies, queries):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as http:
        http.tools = [described(name.lstrip("*")) for name in tools.split()]
        http.replies, http.calls = list(replies), []
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        place = Endpoint(f"http://127.0.0.1:{http.server_port}/mcp", {}, is_sse=False)
        try:
            [answers] = searching.search([Server("web", place, "", {}, frozenset())], queries, 30)
        finally:
            http.shutdown()
    return answers, http.calls


@pytest.mark.parametrize("name", KNOWN)
def test_its_search_is_chosen_filled_in_and_read(name):
    server = KNOWN[name]
    answers, calls = search(server.tools, [server.reply], [QUERY])
    [wanted] = [tool[1:] for tool in server.tools.split() if tool[0] == "*"]
    assert (answers.urls, answers.problems) == ({QUERY: [A, B]}, [])
    assert calls == [(wanted, server.arguments)]


TOO_FAST = result("Error: Rate limit exceeded", isError=True)


@pytest.mark.parametrize(
    ("replies", "urls", "said"),
    [
        ([result("No web results found", isError=True)], [], None),
        ([result("No results were found for your search query.")], [], None),
        ([TOO_FAST, result(NUMBERED)], [A, B], None),
        ([TOO_FAST, TOO_FAST], None, "rate limit"),
        ([result("Search error (401): hush-4711", isError=True)], None, "no key"),
        ([{"error": {"code": -32600, "message": "A_API_KEY is required, hush"}}], None, "no key"),
    ],
)
def test_an_empty_search_is_no_fault_and_a_refusal_is_explained(replies, urls, said, monkeypatch):
    monkeypatch.setattr(searching, "PAUSE_SECONDS", 0.01)
    answers, _ = search("search", [*replies, result(NUMBERED)], ["first", "next"])
    assert (answers.urls.get("first"), answers.urls["next"]) == (urls, [A, B])
    assert [said in each and "hush" not in each for each in answers.problems] == [True] * bool(said)
