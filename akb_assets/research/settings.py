"""The `[research]` and `[lightrag]` sections of akb.toml."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from akb_assets.store.workspace import DEFAULT_WORKSPACE


@dataclass(frozen=True)
class ResearchSettings:
    mcp_config: Path | None = None
    """By default mcp.json beside akb.toml, or without one in the current folder."""
    max_gaps: int = 5
    pages_per_gap: int = 4
    """In each of the two rounds."""
    max_page_chars: int = 300_000
    search_seconds: float = 60
    max_seconds: float = 900
    summary_tokens: int = 16_000
    browser: str = ""
    browser_sandbox: bool = True
    min_relevance: float = 0.5
    min_novelty: float = 0.3
    max_proposals: int = 5

    def __post_init__(self) -> None:
        positive = "max_gaps pages_per_gap max_page_chars search_seconds max_seconds max_proposals"
        for name in positive.split():
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be above 0")
        if self.summary_tokens < 2000:
            raise ValueError("summary_tokens must be 2000 or more")
        if not (0 < self.min_relevance <= 1 and 0 < self.min_novelty <= 1):
            raise ValueError("min_relevance and min_novelty must be above 0 and at most 1")


@dataclass(frozen=True)
class LightRagSettings:
    url: str = ""
    key_variable: str = "AKB_LIGHTRAG_KEY"
    workspace: str = DEFAULT_WORKSPACE
    """Only this one is sent, since workspaces must not see each other."""
    wait_seconds: float = 60

    def __post_init__(self) -> None:
        url = urlsplit(self.url)
        if self.url and (url.scheme not in ("http", "https") or not url.hostname or url.port == 0):
            raise ValueError("url must read like http://127.0.0.1:9621")
        if "@" in url.netloc or url.query:
            raise ValueError("url takes no login or query; the key goes in key_variable")
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.key_variable):
            raise ValueError("key_variable is the name of a variable, not the key")
        if not self.wait_seconds > 0:
            raise ValueError("wait_seconds must be above 0")
