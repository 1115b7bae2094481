"""The `[llm]` section of akb.toml."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from akb_assets.access.addresses import is_loopback
from akb_assets.errors import UsageError

Role = Literal["teacher", "student", "optimizer"]
ROLES: tuple[Role, ...] = ("teacher", "student", "optimizer")


@dataclass(frozen=True)
class Price:
    """US dollars for a million tokens."""

    input: float
    output: float

    def __post_init__(self) -> None:
        if not (self.input >= 0 and self.output >= 0):
            raise ValueError("a price cannot be negative")


@dataclass(frozen=True)
class LlmSettings:
    base_url: str = ""
    key_variable: str = "AKB_MODEL_KEY"
    teacher: str = "gpt-4.1"
    student: str = "gpt-4.1-mini"
    optimizer: str = "gpt-4.1"
    embedder: str = ""
    json_mode: Literal["schema", "object", "object_with_schema", "prompt"] = "schema"
    student_tools: bool = True
    temperature: float = 0
    max_output_tokens: int = 2000
    concurrency: int = 4
    timeout_seconds: float = 120
    retries: int = 3
    max_calls: int = 1000
    max_tokens: int = 3_000_000
    max_usd: float | None = None
    prices: dict[str, Price] = field(default_factory=dict)
    prompts: Path | None = None
    spend_in_scheduled_builds: bool = False
    named_modes: int = 50
    replay_tokens: int = 3000
    evaluator: tuple[str, ...] = ()
    evaluator_timeout_seconds: float = 900

    def __post_init__(self) -> None:
        url = urlsplit(self.base_url)
        if self.base_url and (url.scheme not in ("http", "https") or not url.hostname):
            raise ValueError("base_url must read like https://api.openai.com/v1")
        if url.username or url.password or url.query:
            raise ValueError("base_url takes no login or query; the key goes in key_variable")
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.key_variable):
            raise ValueError("key_variable is the upper-case name of a variable, not the key")
        positive = "max_output_tokens concurrency timeout_seconds evaluator_timeout_seconds"
        for name in positive.split():
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be above 0")
        for name in ("retries", "max_calls", "max_tokens", "max_usd", "named_modes"):
            if not (getattr(self, name) or 0) >= 0:
                raise ValueError(f"{name} cannot be negative")
        if self.replay_tokens < 300:
            raise ValueError("replay_tokens must be 300 or more")

    @property
    def is_loopback(self) -> bool:
        return is_loopback(urlsplit(self.base_url).hostname or "")

    def key(self, given: str | None = None) -> str:
        """The key for one run if there is one, or else the configured one."""
        key = (given or os.environ.get(self.key_variable, "")).strip()
        # The HTTP library would refuse any other in an error that quotes it.
        if not re.fullmatch(r"[!-~]{0,4096}", key):
            raise UsageError("A model key is one line of ASCII with no spaces. Copy it again.")
        return key

    def is_usable(self, key: str | None = None) -> bool:
        return bool(self.base_url) and (self.is_loopback or bool(self.key(key)))

    def require_endpoint(self) -> None:
        if not self.base_url:
            raise UsageError(
                "No model endpoint is configured, so the key was sent nowhere. "
                "Set base_url under [llm] in akb.toml."
            )
