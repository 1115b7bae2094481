"""The work that is done once for each episode: its steps, findings, traits and placement."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from msgspec import Struct

from akb_assets.cells.attribution import Taxonomy, listed_topic, place
from akb_assets.cells.request_terms import terms_of
from akb_assets.cells.taxonomy import topic_name
from akb_assets.failures.findings import Finding, findings_in
from akb_assets.failures.traits import Trait, request_key, traits_of
from akb_assets.schema import PLACEHOLDER, Episode, Usage
from akb_assets.steps.pairing import steps_of
from akb_assets.steps.tokens import chars_in, estimate
from akb_assets.store.history import disown
from akb_assets.store.manifest import Located
from akb_assets.store.rawlog import RawLog
from akb_assets.store.tables import table_of

OPENING_CHARS = 160
_TAG = re.compile(r"</?[a-z][a-z_-]*>")


class EpisodeFacts(Struct, gc=False, kw_only=True):
    """Counts cover only the turns that the episode owns."""

    episode_id: str
    seq: int
    borrowed: list[int]
    borrowed_turns: int
    parent_id: str | None
    task_id: str | None
    task: str | None
    request: str
    """Its opening words."""
    request_key: str | None
    project: str | None
    model: str | None
    own_outcome: str
    outcome: str
    """The build overrules it with a late one."""
    started_at: datetime | None
    ended_at: datetime | None
    skill_id: str | None
    skill_version: str | None
    skills: list[str]
    turns: int
    last_reply: int
    replies: int
    calls: int
    faults: int
    text_tokens: int
    tokens: int
    """From the trace's own usage, or else the estimate in `text_tokens`."""
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost_usd: float | None
    labelled_persona: str | None
    labelled_intention: str | None
    labelled_topic: str | None
    persona: str
    intention: str
    is_default_placement: bool
    listed_topic: str | None
    project_topic: str | None
    terms: list[str]


class StepFacts(Struct, gc=False):
    episode_id: str
    step: int
    turn: int
    tool: str
    action: str
    kind: str
    status: str
    signature: str | None
    is_first_use: bool
    """Of its action in the episode. Counting these is far cheaper than counting distinct episodes."""


TABLES: dict[str, type] = {
    "scrubbed_episodes": EpisodeFacts,
    "steps": StepFacts,
    "findings": Finding,
    "traits": Trait,
}


class Pending(NamedTuple):
    located: Located
    seq: int
    borrowed: list[int]


class Lot(NamedTuple):
    episodes: list[Pending]
    segments: Path
    taxonomy: Taxonomy


def analyse(lot: Lot) -> dict[str, pa.Table]:
    """A worker's job."""
    log, analysis = RawLog(lot.segments), Analysis()
    for located, seq, borrowed in lot.episodes:
        analysis.add(log.episode(located), lot.taxonomy, borrowed, seq)
    return analysis.tables()


@dataclass
class Analysis:
    """Rows for the warehouse, in the order of `TABLES`."""

    episode_facts: list[EpisodeFacts] = field(default_factory=list)
    steps: list[StepFacts] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    traits: list[Trait] = field(default_factory=list)

    def tables(self) -> dict[str, pa.Table]:
        rows: list[Sequence[Struct]] = [self.episode_facts, self.steps, self.findings, self.traits]
        named = zip(TABLES, rows, strict=True)
        return {name: table_of(TABLES[name], each) for name, each in named}

    def add(
        self, episode: Episode, taxonomy: Taxonomy, borrowed: Collection[int] = (), seq: int = 0
    ) -> None:
        disown(episode, borrowed)
        others = frozenset(borrowed)
        request, system = _first(episode, "user"), _first(episode, "system")
        steps = steps_of(episode)
        findings = [
            each for each in findings_in(episode, steps, request) if each.turn not in others
        ]
        errors = {f.step: f.wording for f in findings if f.kind in ("tool_error", "environment")}
        first_use: dict[str, int] = {}
        owned = [
            StepFacts(
                *(episode.episode_id, at, step.turn, step.call.name, step.action.label),
                *(step.action.kind, step.status, errors.get(at)),
                is_first_use=first_use.setdefault(step.action.label, at) == at,
            )
            for at, step in enumerate(steps)
            if step.turn not in others
        ]
        replies = [at for at, turn in enumerate(episode.turns) if turn.role == "assistant"]
        chars = sum(chars_in(turn) for at, turn in enumerate(episode.turns) if at not in others)
        usage, placement = episode.usage or Usage(), place(steps)
        listed, project = listed_topic(request, taxonomy), _as_topic(episode.project)
        actions = list(dict.fromkeys(step.action.label for step in steps))
        key = request_key(request)
        self.steps += owned
        self.findings += findings
        self.traits += traits_of(episode, steps, request)
        self.episode_facts.append(
            EpisodeFacts(
                episode_id=episode.episode_id,
                seq=seq,
                borrowed=sorted(borrowed),
                borrowed_turns=len(borrowed),
                parent_id=episode.parent_id,
                task_id=episode.task_id,
                task=key if episode.task_id is None else episode.task_id,
                request=_opening(request),
                request_key=key,
                project=episode.project,
                model=episode.model,
                own_outcome=episode.outcome,
                outcome=episode.outcome,
                started_at=episode.started_at,
                ended_at=episode.ended_at,
                skill_id=episode.skill_id,
                skill_version=episode.skill_version,
                skills=list(dict.fromkeys(filter(None, [episode.skill_id, *episode.skills]))),
                turns=len(episode.turns),
                last_reply=replies[-1] if replies else 0,
                replies=sum(at not in others for at in replies),
                calls=len(owned),
                faults=sum(step.status == "fault" for step in owned),
                text_tokens=estimate(chars),
                tokens=usage.input_tokens + usage.output_tokens or estimate(chars),
                input_tokens=usage.input_tokens,
                output_tokens=usage.output_tokens,
                cache_read_tokens=usage.cache_read_tokens,
                cache_write_tokens=usage.cache_write_tokens,
                cost_usd=usage.cost_usd,
                labelled_persona=episode.persona,
                labelled_intention=episode.intention,
                labelled_topic=_as_topic(episode.topic),
                persona=placement.persona,
                intention=placement.intention,
                is_default_placement=placement.is_default,
                listed_topic=listed,
                project_topic=project,
                terms=[] if listed or project else terms_of(request, actions, system),
            )
        )


def _first(episode: Episode, role: str) -> str:
    return next((turn.content for turn in episode.turns if turn.role == role), "")


def _opening(request: str) -> str:
    text = " ".join(_TAG.sub(" ", request[: 3 * OPENING_CHARS]).split())
    return (
        text if len(text) <= OPENING_CHARS else text[:OPENING_CHARS].rpartition(" ")[0] + " \u2026"
    )


def _as_topic(label: str | None) -> str | None:
    # A cell's id must not depend on the workspace's secret.
    return topic_name(PLACEHOLDER.sub(" ", label or "")) or None
