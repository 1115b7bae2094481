"""Every read route and read command, on a small built workdir and on a large one.

python -m benchmarks.interfaces SMALL LARGE [--only routes|commands]

So that there is one of each to read, it approves a skill and registers a dataset in both.
"""

import argparse
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx2
import msgspec

from akb_assets import proposals
from akb_assets.datasets.records import DatasetRequest, Filters
from akb_assets.datasets.registering import register
from akb_assets.documents import library
from akb_assets.rules.published import rules_of
from akb_assets.settings import Settings
from akb_assets.store.ledger import OWNER
from akb_assets.store.rawlog import exported, one_episode
from akb_assets.store.snapshots import Snapshot
from benchmarks.api import serving
from benchmarks.harness import AKB, measure, print_table

WARM_CALLS = 15
COMMAND_ROUNDS = 3
PAGE = 50
ERROR = "bash: pytest: command not found"
QUESTION = "What do I do when pytest is not installed?"
TRACES = "/v1/portal/traces"
COMMON_TEXTS = (
    "error test run file found fail route skill line python git not and with for is".split()
)

COMMANDS = (
    *("cells", "cells {cell_id}", "cells versions {cell_id}", "failures", "failures {mode_id}"),
    *("eval", "economics", "diagnose --error {error}", "trace {episode_id}", "search {error}"),
    *("ask {question}", "agent {question}", "gaps", "rules", "docs list", "skills list"),
    *("skills effect {name}", "proposals list", "datasets list", "jobs list", "tickets list"),
    *("keys list", "folders list"),
)

Values = dict[str, list[Any]]
"""For each {name} in a route or command. Calls take them in turn, so that they ask new things."""


class Route(NamedTuple):
    path: str
    remark: str = ""
    persona: str = "developer"
    body: str = ""
    """The name of its values, for a POST."""

    def can_be_filled(self, values: Values) -> bool:
        return all(values.get(name) for name in re.findall(r"{(\w+)}", self.path))


BEYOND_THE_PLAIN_GETS = (
    Route(TRACES + "?offset={page}"),
    Route(TRACES + "?offset={last_page}"),
    Route(TRACES + "?cell={largest_cell}"),
    Route(TRACES + "?mode={commonest_mode}"),
    Route(TRACES + "?outcome=failure&model={model}"),
    Route(TRACES + "?q={common_text}", "a new search each time"),
    Route(TRACES + "?q=the&offset={page}", "paging through one search"),
    Route(TRACES + "?q={absent_text}", "a new search that finds nothing"),
    Route("/v1/diagnose", "an error", body="error_body"),
    Route("/v1/diagnose", "an episode", body="episode_body"),
    Route("/v1/ask", body="question_body"),
    Route("/v1/agent/run", body="scenario_body"),
)


def prepare(workdir: Path) -> Values:
    """Read here, and not from the server, whose first answers are to be timed."""
    settings = Settings.model_construct(workdir=workdir)
    snapshot = Snapshot.current(settings.shown_workspace())
    modes, tables = snapshot.listed_modes(), snapshot.tables()
    request = DatasetRequest(list(snapshot.cells)[:1], filters=Filters(exemplars_only=True))
    dataset = register(snapshot, request, settings.scrub)
    with snapshot.workspace.ledger() as ledger:
        skill = min(proposals.listed(ledger, kind="skill"), key=lambda each: each.target)
        if skill.status == "pending":
            proposals.approve(ledger, skill.id, OWNER)
        documents = [each.id for each in library.listed(ledger, WARM_CALLS, 0)]
    sampled = f"SELECT episode_id FROM episodes ORDER BY md5(episode_id) LIMIT {WARM_CALLS + 1}"
    episode_ids = [episode_id for (episode_id,) in tables.rows(sampled)]
    episodes = [exported(one_episode(snapshot.workspace, each)) for each in episode_ids]
    count = snapshot.report["episodes"]
    return {
        "episodes": [count],
        "cell_id": list(snapshot.cells)[:3],
        "mode_id": [mode.id for mode in modes[:3]],
        "episode_id": episode_ids,
        "version": [1],
        "name": [skill.target],
        "proposal_id": [skill.id],
        "dataset_id": [dataset.dataset_id],
        "document_id": documents,
        "rule_id": [rule.id for rule in rules_of(snapshot)[:3]],
        "page": list(range(0, count - PAGE, PAGE)[: WARM_CALLS + 1]),
        "last_page": [max(count - PAGE, 0)],
        "largest_cell": list(snapshot.cells)[:1],
        "commonest_mode": [modes[0].id],
        "model": [tables.value("SELECT mode(model) FROM episodes")],
        "common_text": COMMON_TEXTS,
        "absent_text": [f"nowhere at all {number}" for number in range(WARM_CALLS + 1)],
        "error": [ERROR],
        "question": [QUESTION],
        "error_body": [{"error": ERROR}],
        "episode_body": list(map(msgspec.json.decode, episodes)),
        "question_body": [{"question": QUESTION}],
        "scenario_body": [{"scenario": QUESTION}],
    }


def plain_gets(document: dict[str, Any]) -> Iterator[Route]:
    for path, methods in document["paths"].items():
        if get := methods.get("get"):
            persona = "manager" if get["x-audience"] == "manager" else "developer"
            yield Route(path + "?q={error}" * (path == "/v1/search"), persona=persona)


def milliseconds(http: httpx2.Client, route: Route, values: Values, call: int) -> float:
    chosen = {name: each[call % len(each)] for name, each in values.items() if each}
    path = route.path.format_map({name: quote(str(each), safe="") for name, each in chosen.items()})
    method, headers = "POST" if route.body else "GET", {"X-Persona": route.persona}
    response = http.request(method, path, json=chosen.get(route.body), headers=headers)
    return response.raise_for_status().elapsed.total_seconds() * 1000


@contextmanager
def client_of(workdir: Path) -> Iterator[httpx2.Client]:
    with (
        serving([*AKB, "portal", "--workdir", str(workdir)], "/health") as server,
        httpx2.Client(base_url=server.url, trust_env=False, timeout=600) as http,
    ):
        yield http


def time_routes(both: dict[Path, Values]) -> None:
    rows, unfilled = [], []
    with ExitStack() as stack:
        servers = [(stack.enter_context(client_of(each)), both[each]) for each in both]
        document = servers[0][0].get("/openapi.json").json()
        for route in (*plain_gets(document), *BEYOND_THE_PLAIN_GETS):
            if not all(map(route.can_be_filled, both.values())):
                unfilled.append(route.path)
                continue
            # By turns, so that whatever else the machine does falls on both alike.
            cold, *warm = [
                [milliseconds(http, route, values, call) for http, values in servers]
                for call in range(WARM_CALLS + 1)
            ]
            small, large = map(median, zip(*warm, strict=True))
            name = f"`{'POST' if route.body else 'GET'} {route.path}` {route.remark}".strip()
            times = (f"{each:,.1f}" for each in (*cold, small, large))
            rows.append((name, *times, f"{large / small:.2f}"))
    headings = ("Route", "First, small", "First, large", "Small", "Large", "Ratio")
    title = f"Read routes at {sizes(both)}: ms, first call and median of {WARM_CALLS}; target 1.5"
    print_table(title, headings, rows)
    print(f"\nNot timed, for want of something to read: {', '.join(unfilled) or 'none'}.")


def time_commands(both: dict[Path, Values]) -> None:
    def seconds(*command: object) -> float:
        return min(measure(command).seconds for _ in range(COMMAND_ROUNDS))

    def akb(words: str, workdir: Path) -> float:
        first = {name: each[0] for name, each in both[workdir].items() if each}
        filled = (word.format_map(first) for word in words.split())
        return seconds(*AKB, *filled, "--workdir", workdir)

    dagster, rows = seconds(sys.executable, "-c", "import dagster"), []
    for words in COMMANDS:
        small, large = (akb(words, workdir) for workdir in both)
        shares = (f"{each / dagster:.0%}" for each in (small, large))
        rows.append((f"`akb {words}`", *shares, f"{large / small:.2f}"))
    title = (
        f"Read commands at {sizes(both)}, against `import dagster` ({dagster:.2f} s); target 50%"
    )
    print_table(title, ("Command", "Small", "Large", "Ratio"), rows)


def sizes(both: dict[Path, Values]) -> str:
    return " and ".join(f"{values['episodes'][0]:,}" for values in both.values()) + " episodes"


PARTS = {"routes": time_routes, "commands": time_commands}


def compare(small: Path, large: Path, parts: Iterable[str] = PARTS) -> None:
    """Print the tables. Both workdirs are built and have no API key."""
    both = {each.absolute(): prepare(each.absolute()) for each in (small, large)}
    for part in parts:
        PARTS[part](both)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("small", type=Path)
    parser.add_argument("large", type=Path)
    parser.add_argument("--only", choices=PARTS)
    asked = parser.parse_args()
    compare(asked.small, asked.large, [asked.only] if asked.only else PARTS)


if __name__ == "__main__":
    main()
