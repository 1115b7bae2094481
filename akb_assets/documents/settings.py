"""The `[documents]` section of akb.toml."""

import codecs
from dataclasses import dataclass
from ipaddress import ip_network


@dataclass(frozen=True)
class DocumentSettings:
    include_private: bool = False
    """Whether private channels and direct messages are taken in."""
    max_file_mib: int = 256
    convert_seconds: float = 120
    """CPU time for one PDF or HTML file."""
    encodings: tuple[str, ...] = ("cp1252",)
    """Tried in order on text that is not Unicode and declares no encoding."""
    fetch_max_mib: int = 20
    fetch_seconds: float = 30
    fetch_redirects: int = 5
    allow_networks: tuple[str, ...] = ()
    """Private addresses or ranges that a remote caller may have fetched, such as 10.2.0.0/16."""

    def __post_init__(self) -> None:
        for name in ("max_file_mib", "convert_seconds", "fetch_max_mib", "fetch_seconds"):
            if getattr(self, name) <= 0:
                raise ValueError(f"{name} must be above 0")
        if self.fetch_redirects < 0:
            raise ValueError("fetch_redirects cannot be negative")
        for name in self.encodings:
            try:
                codecs.lookup(name)
            except LookupError:
                raise ValueError(f"{name} is no encoding; write one such as cp1250") from None
        for network in self.allow_networks:
            ip_network(network, strict=False)
