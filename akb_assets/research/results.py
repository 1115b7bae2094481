"""Takes the URLs out of a search tool's result. Its titles and snippets are never used."""

import json
import re
from collections.abc import Iterator

from mcp.types import CallToolResult, ResourceLink, TextContent

from akb_assets.documents.fetching import is_url

_URL_KEYS = ("url", "link", "href", "uri")
_URL = r"(https?://(?:[^\s<>\"`()\[\]]|\([^\s()]*\))+)"
# The surest first: some servers add each page's text, with the links that it holds.
_LABELS = [
    re.compile(rf"^[ \t*-]*(?:{label})[*: ]*<?{_URL}", re.I | re.M)
    for label in ("url", "link|source")
]
_CITATIONS = "\nCitations:\n"
_ANYWHERE = re.compile(_URL, re.I)


def urls_in(result: CallToolResult) -> list[str]:
    """In the server's order, each once."""
    links = [str(each.uri) for each in result.content if isinstance(each, ResourceLink)]
    texts = [each.text for each in result.content if isinstance(each, TextContent)]
    urls = [*_in_json(result.structured_content), *filter(is_url, links)]
    urls = urls or [url for text in texts for url in _in_text(text)]
    return list(dict.fromkeys(url.partition("#")[0] for url in urls if url.isprintable()))


def _in_json(value: object) -> Iterator[str]:
    """What else a result holds, such as its icon or the links in its text, is no result."""
    if isinstance(value, dict):
        own = (each for key, each in value.items() if key.lower() in _URL_KEYS)
        if url := next((each for each in own if isinstance(each, str) and is_url(each)), None):
            yield url
            return
        value = [each for key, each in value.items() if key != "images"]
    if isinstance(value, list):
        for each in value:
            yield from _in_json(each)


def _in_text(text: str) -> list[str]:
    try:
        urls = list(_in_json(json.loads(text)))
    except ValueError:
        urls = next(filter(None, (label.findall(text) for label in _LABELS)), [])
    cited = text.rpartition(_CITATIONS)[2]
    return urls or [url.rstrip(".,;:'*\\") for url in _ANYWHERE.findall(cited)]
