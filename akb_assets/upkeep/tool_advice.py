"""The advice to mend a tool, a service or the environment, where a skill could only get round it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from akb_assets.knowledge import FailureMode
from akb_assets.skills.guard import gives_orders
from akb_assets.store.snapshots import Snapshot
from akb_assets.upkeep import gaps
from akb_assets.upkeep.records import Item
from akb_assets.upkeep.run import Upkeep
from akb_assets.upkeep.wording import cut, several, some_of

MAX_LINES = 6
MAX_SUGGESTION_CHARS = 300

_INSTALL = "Install what is missing in the agent's image"
_USE_UTF8 = "Set LANG=C.UTF-8 and PYTHONUTF8=1 in the agent's environment"
REMEDIES = {
    "expired": (
        "Renew the credentials of {calls} outside the agent: refresh the token before it expires "
        "and retry once when it is refused, or issue one that outlasts the longest run"
    ),
    "unauthenticated": "Give {calls} valid credentials before a run starts, and check them then",
    "no_grant": "Grant the agent's database role what its tasks need, or hide what it may not use",
    "not_permitted": "Give the agent's user access to what {calls} must reach, or move it",
    "not_allowed": "Allow {calls} in the harness's permission settings, or do not offer it",
    "reply_format": (
        "Have the harness take actions as native tool calls, or accept several in one reply"
    ),
    "rate_limit": "Make {calls} wait and retry by itself, as Retry-After says, or raise the quota",
    "outage": "Make {calls} retry server errors with a growing pause, and tell the service's owner",
    "network": "Let {calls} reach its host from where the agent runs, or give it a mirror",
    "timeout": "Raise the time limit for {calls}, or let long calls run in the background",
    "disk_full": "Give the agent's machine more disk, or clear it between runs",
    "missing": _INSTALL,
    "one_by_one": _INSTALL,
    "own_package": "Install the project itself in the agent's image",
    "unset_variable": "Set the missing variables in the agent's environment",
    "narrow_encoding": _USE_UTF8,
    "narrow_decoding": _USE_UTF8,
    "needs_terminal": (
        "Switch prompts off in the agent's environment, as CI=1, GIT_TERMINAL_PROMPT=0 and "
        "DEBIAN_FRONTEND=noninteractive do"
    ),
    "dependency_conflict": "Pin versions that work together in the agent's image",
    "stale_lockfile": "Update the project's lock file, and check it in CI",
    "port_in_use": "Stop leftover servers between runs, or give each run a port of its own",
}
"""By catalogued cause."""
# As an API or an MCP server names its tools, and a shell does not name its programs.
_TOOL_NAME = re.compile(r"[\w.-]+[_A-Z][\w.-]*")


@dataclass
class Suggestion:
    change: str


def on_tools(upkeep: Upkeep, snapshot: Snapshot, problems: list[str]) -> Iterator[Item]:
    """One line for each remedy, the costliest first."""
    costs = gaps.mode_costs(snapshot)
    sql = "SELECT target FROM proposals WHERE kind = 'ticket' AND status != 'stale'"
    ticketed = set(upkeep.ledger.column(sql))
    cured_by: dict[str, list[FailureMode]] = defaultdict(list)
    for mode in sorted(gaps.open_modes(snapshot), key=lambda each: (-costs[each.id], each.id)):
        if mode.id not in ticketed and (remedy := remedy_for(mode)):
            cured_by[remedy].append(mode)
    for remedy, (mode, *others) in list(cured_by.items())[:MAX_LINES]:
        text = (
            f'{remedy}. "{cut(mode.name)}" struck {several(mode.support, "episode")} and wasted '
            f"{mode.wasted_tokens:,} tokens."
        )
        if others:
            text += f" Also: {some_of([cut(each.name, 60) for each in others], '; ')}."
        if suggestion := _suggestion(upkeep, mode, problems):
            text += f" A model suggests: {suggestion}"
        command = f"akb tickets propose --mode {mode.id}"
        yield Item(kind="tool", id=mode.id, text=text, command=command)


def remedy_for(mode: FailureMode) -> str:
    """Empty where the fault lies in what the agent wrote, or in a program that is not the owner's."""
    named = [f"`{call}`" for call in mode.actions if "<" not in call]
    calls = some_of(named) or "the agent's commands"
    if mode.cause in REMEDIES:
        return REMEDIES[mode.cause].format(calls=calls)
    if mode.kind != "environment" and (mode.kind != "tool_error" or mode.tasks < 2):
        return ""
    if "environment" in (mode.kind, mode.subject):
        return f"Mend the service or machine behind {calls}"
    if mode.subject == "tools" and named and all(map(_TOOL_NAME.fullmatch, mode.actions)):
        return (
            f"Change {calls}: have it deal with this case itself, or say in its description how "
            "to avoid it"
        )
    return ""


def _suggestion(upkeep: Upkeep, mode: FailureMode, problems: list[str]) -> str:
    data = {
        "name": mode.name,
        "signature": mode.signature,
        "root_cause": mode.root_cause,
        "recoveries": sorted(each.action for each in mode.recoveries),
    }
    said = upkeep.ask("advise_tool", data, Suggestion, problems)
    if said is None or gives_orders(said.change):
        return ""
    return upkeep.clean(cut(said.change, MAX_SUGGESTION_CHARS))
