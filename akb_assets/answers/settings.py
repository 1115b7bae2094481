"""The `[answers]` section of akb.toml."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit


@dataclass(frozen=True)
class AnswerSettings:
    embeddings: Literal["auto", "local", "off"] = "auto"
    """`auto` uses the endpoint if `llm.embedder` is set. Only `local` downloads anything."""
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    use_model: bool = True
    min_confidence: float = 0.5
    max_gaps: int = 1000
    webhook_url: str = ""
    webhook_key_variable: str = "AKB_WEBHOOK_KEY"
    webhook_timeout_seconds: float = 10

    def __post_init__(self) -> None:
        url = urlsplit(self.webhook_url)
        if self.webhook_url and (url.scheme not in ("http", "https") or not url.hostname):
            raise ValueError("webhook_url must read like https://example.com/tickets")
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.webhook_key_variable):
            raise ValueError("webhook_key_variable is the name of a variable, not the key")
        if not 0 <= self.min_confidence <= 1:
            raise ValueError("min_confidence must be from 0 to 1")
        if self.max_gaps < 0:
            raise ValueError("max_gaps cannot be negative")
        if not self.webhook_timeout_seconds > 0:
            raise ValueError("webhook_timeout_seconds must be above 0")
