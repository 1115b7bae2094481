"""A build's work on skills: drafts go to the warehouse, and become proposals once it publishes."""

import json
from collections.abc import Callable, Iterator

import msgspec
from msgspec import Struct

from akb_assets import proposals
from akb_assets.knowledge import Check, FailureMode
from akb_assets.skills import library
from akb_assets.skills.document import rules_in, unified_diff
from akb_assets.skills.effect import skill_effect
from akb_assets.skills.retirement import stopped_modes
from akb_assets.skills.rewriting import local_rewrite
from akb_assets.skills.routing import route
from akb_assets.skills.rules import rule_text
from akb_assets.skills.scopes import find_scopes
from akb_assets.skills.settings import SkillSettings
from akb_assets.store.ledger import Ledger
from akb_assets.store.rawlog import RawLog
from akb_assets.store.warehouse import Warehouse

NO_HARM = "skills do no harm"
BUILD, FIELD = "build", "field"
ACTOR = "akb"

_RETIRE = "retire:"


class SkillDraft(Struct, kw_only=True):
    name: str
    origin: str
    base: str | None
    restored_from: int | None = None
    summary: str
    rules: int
    support: int
    mode_ids: list[str]
    evidence: str
    """As JSON."""
    text: str
    diff: str


class _Route(Struct):
    skill: str
    mode_ids: list[str]


class _Document(Struct):
    document: str


def draft_skills(
    warehouse: Warehouse,
    ledger: Ledger,
    log: RawLog,
    modes: list[FailureMode],
    limits: SkillSettings,
    scrub: Callable[[str], str],
) -> None:
    with ledger.transaction("DEFERRED"):
        current, seen = library.current_versions(ledger), _decided_evidence(ledger)
        texts = {name: scrub(version.text) for name, version in current.items()}
        cited = {rule.mode_id: name for name, text in texts.items() for rule in rules_in(text)}
        scopes = find_scopes(warehouse, log, modes)
        ruled = [mode for mode in modes if rule_text(mode, scopes[mode.id], limits)]
        with_rule = [mode for mode in modes if mode in ruled or mode.id in cited]
        stopped = stopped_modes(warehouse, ledger, with_rule, cited)
        stopped |= {mode.id for mode in with_rule if mode.status == "muted"}
        drafts = list(_rollbacks(warehouse, ledger, current, scrub))
    routed = route(warehouse, [m for m in ruled if m.id not in stopped], texts, scopes, limits)
    retired = {each for each in stopped if _RETIRE + each not in seen}
    for name in sorted({*routed, *texts}):
        fresh = [
            mode
            for mode in routed.get(name, [])
            if proposals.is_new_evidence({mode.id: mode.support}, seen)
        ]
        before = texts.get(name)
        if text := local_rewrite(
            before, fresh, name=name, scopes=scopes, retired=retired, limits=limits
        ):
            drafts.append(_rewrite(name, library.base_of(current.get(name)), before, text, fresh))
    documents = [_Document(msgspec.json.encode(scope).decode()) for scope in scopes.values()]
    routes = [_Route(name, [mode.id for mode in each]) for name, each in routed.items()]
    with warehouse.transaction():
        warehouse.store("mode_scopes", _Document, documents)
        warehouse.store("skill_routes", _Route, routes)
        warehouse.store("skill_rewrites", SkillDraft, drafts)


def propose_drafts(warehouse: Warehouse, ledger: Ledger) -> None:
    """Each replaces the last build's draft of its skill; one no longer drafted is withdrawn."""
    # Lists show the newest proposal first, so the best supported is stored last.
    rows = warehouse.records("FROM skill_rewrites ORDER BY support, name")
    drafts = msgspec.convert(rows, list[SkillDraft])
    with ledger.transaction():
        kept = set()
        for draft in drafts:
            if draft.base != library.base_of(library.current_version(ledger, draft.name)):
                continue
            restored = {"restored_from": draft.restored_from} if draft.restored_from else {}
            proposal = proposals.propose(
                *(ledger, "skill", draft.name, {"text": draft.text, **restored}),
                summary=draft.summary,
                origin=draft.origin,
                base=draft.base,
                evidence=json.loads(draft.evidence),
                actor=ACTOR,
                supersede=True,
            )
            kept.add(proposal.id)
        for each in proposals.listed(ledger, status="pending", kind="skill"):
            if each.origin in (BUILD, FIELD) and each.id not in kept:
                reason = "the evidence no longer supports it"
                proposals.outdate(ledger, "skill", each.target, reason, each.origin)


def no_harm(warehouse: Warehouse) -> Check:
    worse = warehouse.value("SELECT count(*) FROM skill_rewrites WHERE origin = $o", o=FIELD)
    note = "no skill's current version does clearly worse than what came before it"
    if worse:
        note = f"{worse} doing clearly worse than before; see `akb skills effect`"
    return Check(NO_HARM, worse, 0, not worse, note)


def _decided_evidence(ledger: Ledger) -> dict[str, int]:
    """What a person has ruled on. So a rule that was rejected or taken out does not come back."""
    seen: dict[str, int] = {}
    for each in proposals.listed(ledger, kind="skill"):
        if each.status == "approved" or (each.status, each.origin) == ("rejected", BUILD):
            seen |= {key: max(n, seen.get(key, 0)) for key, n in each.evidence.items()}
    return seen


def _rewrite(
    name: str, base: str | None, before: str | None, text: str, modes: list[FailureMode]
) -> SkillDraft:
    old, new = ({rule.mode_id: rule for rule in rules_in(each)} for each in (before or "", text))
    changes = {
        "Add": [new[each] for each in new if each not in old],
        "Revise": [new[each] for each in new if each in old and old[each] != new[each]],
        "Retire": [old[each] for each in old if each not in new],
    }
    summary = ". ".join(
        f"{verb}: {rules[0].title}" + f", and {len(rules) - 1} more" * (len(rules) > 1)
        for verb, rules in changes.items()
        if rules
    )
    support = {m.id: m.support for m in modes if m.id in new and new[m.id] != old.get(m.id)}
    return SkillDraft(
        name=name,
        origin=BUILD,
        base=base,
        summary=summary,
        rules=len(new),
        support=sum(support.values()),
        mode_ids=list(new),
        evidence=json.dumps(support | {_RETIRE + each.mode_id: 1 for each in changes["Retire"]}),
        text=text,
        diff=unified_diff(name, before, text),
    )


def _rollbacks(
    warehouse: Warehouse,
    ledger: Ledger,
    current: dict[str, library.SkillVersion],
    scrub: Callable[[str], str],
) -> Iterator[SkillDraft]:
    for name, version in current.items():
        effect = skill_effect(ledger, warehouse, name, "scrubbed_episodes")[-1]
        # To roll a rollback back would only go round in circles.
        if effect.verdict != "worse" or version.origin == "rollback":
            continue
        text = scrub(library.text_before(ledger, version))
        episodes = max(effect.loaded.episodes, 1)
        yield SkillDraft(
            name=name,
            origin=FIELD,
            base=library.base_of(version),
            restored_from=version.version - 1,
            summary=f"Roll back: version {version.version} does worse than what came before it",
            rules=len(rules_in(text)),
            support=episodes,
            mode_ids=effect.mode_ids,
            evidence=json.dumps({f"{name}@{version.version}": episodes}),
            text=text,
            diff=unified_diff(name, scrub(version.text), text),
        )
