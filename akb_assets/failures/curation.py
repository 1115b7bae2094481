"""What users decide about a mode. It is pinned in the ledger, and so outlasts every rebuild."""

from dataclasses import replace
from typing import Any

from akb_assets.errors import UsageError
from akb_assets.knowledge import FailureMode
from akb_assets.store.ledger import Ledger

PIN = "mode"
MAX_NAME_CHARS = 120

Pins = dict[str, dict[str, Any]]


def rename(ledger: Ledger, mode: FailureMode, name: str) -> None:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_CHARS or not name.isprintable():
        raise UsageError(f"A name has 1 to {MAX_NAME_CHARS} printable characters.")
    _decide(ledger, mode.id, "rename", name=name)


def merge(ledger: Ledger, mode: FailureMode, into: FailureMode) -> None:
    with ledger.transaction():
        if mode.id in _merge_chain(ledger.pins(PIN), into.id):
            raise UsageError("A mode cannot be merged into itself, or into one of its own parts.")
        _decide(ledger, mode.id, "merge", merged_into=into.id)


def mute(ledger: Ledger, mode: FailureMode) -> None:
    _decide(ledger, mode.id, "mute", status="muted")


def resolve(ledger: Ledger, mode: FailureMode) -> None:
    seen = {"occurrences": mode.occurrences, "last_seen": mode.last_seen}
    _decide(ledger, mode.id, "resolve", status="resolved", **seen)


def reopen(ledger: Ledger, mode_id: str) -> None:
    """Undo a mute, a resolution or a merge. A name stays."""
    _decide(ledger, mode_id, "reopen", status="open", merged_into=None)


def merges(pins: Pins) -> dict[str, str]:
    """Where each merged mode ends up."""
    return {each: _merge_chain(pins, each)[-1] for each in pins if pins[each].get("merged_into")}


def _merge_chain(pins: Pins, mode_id: str) -> list[str]:
    chain = [mode_id]
    while target := pins.get(chain[-1], {}).get("merged_into"):
        chain.append(target)
    return chain


def curated(mode: FailureMode, pin: dict[str, Any]) -> FailureMode:
    status = pin.get("status", "open")
    if status == "resolved" and mode.occurrences > pin["occurrences"]:
        # Older logs that arrive late are no return of the failure.
        is_dated = mode.last_seen and pin["last_seen"]
        status = "resolved" if is_dated and mode.last_seen == pin["last_seen"] else "reopened"
    return replace(mode, name=pin.get("name", mode.name), status=status)


def _decide(ledger: Ledger, mode_id: str, action: str, **changes: Any) -> None:
    with ledger.transaction():
        ledger.pin(PIN, mode_id, ledger.pins(PIN).get(mode_id, {}) | changes)
        ledger.audit(f"mode.{action}", mode_id=mode_id, merged_into=changes.get("merged_into"))
        ledger.advance()
