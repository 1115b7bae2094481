"""Audit: finds what is damaged, doubled, unfounded or at odds. It changes nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import get_args

from akb_assets.cells.taxonomy import topic_name
from akb_assets.failures import curation
from akb_assets.knowledge import FailureMode
from akb_assets.rules.published import contradictions_of, rules_of
from akb_assets.rules.records import Rule
from akb_assets.skills import library
from akb_assets.store.ledger import Ledger
from akb_assets.store.snapshots import Snapshot
from akb_assets.store.verifying import verify
from akb_assets.upkeep import duplicates, gaps, repairs, skill_faults
from akb_assets.upkeep.records import Change, Fault, FaultKind, Item, Report
from akb_assets.upkeep.run import Upkeep
from akb_assets.upkeep.wording import MAX_QUOTE_CHARS, cut, several, short_source

REBUILD = Change("rebuild")
_KINDS = get_args(FaultKind)


def audit(upkeep: Upkeep) -> Report:
    report = Report(stage="audit", summary="No faults.")
    declined = repairs.declined(upkeep.ledger)
    upkeep.faults = [
        fault
        for fault in _faults(upkeep, report.problems, declined)
        if not (fault.repair and fault.repair.key in declined)
    ]
    # Damage, then one of each other kind, so that forty of one kind hide no other.
    leading, rest, seen = [], [], Counter[str]()
    for fault in sorted(upkeep.faults, key=lambda fault: _KINDS.index(fault.kind)):
        item = Item(kind=fault.kind, id=fault.id, text=fault.text, command=fault.command)
        if fault.kind in seen and fault.kind != "damage":
            rest.append(item)
        else:
            leading.append(item)
        seen[fault.kind] += 1
    report.items = leading + rest
    report.counts = dict(seen)
    if seen:
        kinds = ", ".join(f"{kind.replace('_', ' ')} {n:,}" for kind, n in report.counts.items())
        report.summary = f"{several(seen.total(), 'fault')}: {kinds}."
    return report


def _faults(upkeep: Upkeep, problems: list[str], declined: set[str]) -> Iterator[Fault]:
    ledger, settings = upkeep.ledger, upkeep.settings
    yield from _damage(upkeep)
    current = library.current_versions(ledger)
    skills = {name: each.text for name, each in current.items()}
    own = {name for name in skills if library.get_skill(ledger, name, 1).origin == "added"}
    yield from skill_faults.malformed(skills, settings.skills)
    yield from skill_faults.overlapping(skills, own)
    copies = list(duplicates.of_documents(ledger, settings.upkeep.similarity))
    yield from copies
    if (snapshot := upkeep.snapshot) is None:
        problems.append("No sound build is published, so modes and rules were not audited.")
        return
    modes, rules = _modes_as_decided(snapshot, ledger), rules_of(snapshot)
    twins = list(duplicates.of_modes(upkeep, modes, problems))
    joining = {each.id for each in twins if each.repair and each.repair.key not in declined}
    yield from twins
    yield from _namesakes([mode for mode in modes if mode.id not in joining])
    yield from _spellings(snapshot, skills)
    doubled = {fault.id for fault in copies}
    single = [rule for rule in rules if rule.evidence[0].document_id not in doubled]
    yield from duplicates.of_rules(single, settings.upkeep.similarity)
    yield from _contradictions(snapshot)
    yield from _lost_sources(snapshot, ledger, rules)
    mode_ids = {each for mode in snapshot.modes.values() for each in (mode.id, *mode.merged)}
    yield from skill_faults.unfounded(skills, mode_ids, {rule.id for rule in rules})


def _damage(upkeep: Upkeep) -> Iterator[Fault]:
    for each in verify(upkeep.workspace, upkeep.settings.workers).damage:
        lost = f" ({several(len(each.episodes), 'episode')})" if each.episodes else ""
        text = f"Damage in {each.store} {each.name}: {each.reason}{lost}. {each.remedy}"
        repair = REBUILD if each.store in ("snapshot", "warehouse") else None
        yield Fault("damage", f"{each.store} {each.name}", text, "akb verify", repair)


def _modes_as_decided(snapshot: Snapshot, ledger: Ledger) -> list[FailureMode]:
    """With the merges and names that no build has published yet."""
    pins = ledger.pins(curation.PIN)
    merged = curation.merges(pins)
    return [
        replace(mode, name=pins.get(mode.id, {}).get("name", mode.name))
        for mode in gaps.open_modes(snapshot)
        if mode.id not in merged
    ]


def _namesakes(modes: Sequence[FailureMode]) -> Iterator[Fault]:
    first_with: dict[str, FailureMode] = {}
    for mode in modes:
        first = first_with.setdefault(mode.name.casefold(), mode)
        if first is not mode:
            names = (f"{mode.name} ({call})" for call in mode.actions if call not in first.actions)
            fitting = (n for n in names if n.casefold() not in first_with)
            name = next(fitting, "")
            if not 0 < len(name) <= curation.MAX_NAME_CHARS:
                name = f"{cut(mode.name, 100)} ({mode.id})"
            first_with[name.casefold()] = mode
            text = f'Two failure modes are both named "{mode.name}".'
            repair = Change("rename_mode", mode.id, name)
            yield Fault("inconsistent_name", mode.id, text, f"akb failures {mode.id}", repair)


def _spellings(snapshot: Snapshot, skills: Iterable[str]) -> Iterator[Fault]:
    topics = {cell_id.rpartition("|")[2] for cell_id in snapshot.cells}
    for names in _spelt_alike(topics):
        text = f"Topics {' and '.join(names)} split one subject. Label your traces with one."
        yield Fault("inconsistent_name", names[0], text, "akb cells")
    for names in _spelt_alike({*skills, *gaps.loaded_skills(snapshot)}):
        if held := next((name for name in names if name in skills), None):
            text = f"Skill {held} also goes by another spelling, whose loads do not count for it."
            yield Fault("inconsistent_name", held, text, f"akb skills effect {held}")


def _spelt_alike(names: Iterable[str]) -> list[list[str]]:
    groups = defaultdict(list)
    for name in sorted(names):
        groups[topic_name(name).replace("_", "").removesuffix("s")].append(name)
    return [group for group in groups.values() if len(group) > 1]


def _contradictions(snapshot: Snapshot) -> Iterator[Fault]:
    for each in contradictions_of(snapshot):
        sources = " and ".join(dict.fromkeys(short_source(side.source) for side in each.sides))
        rule = cut(each.sides[0].rule, MAX_QUOTE_CHARS).rstrip(".")
        text = f'Rules in {sources} disagree on "{rule}". {each.explanation} Correct one.'
        yield Fault("contradiction", each.id, text, "akb rules contradictions")


def _lost_sources(snapshot: Snapshot, ledger: Ledger, rules: Sequence[Rule]) -> Iterator[Fault]:
    """What the published knowledge quotes, and the ledger no longer holds."""
    cited = sorted({each.document_id for rule in rules for each in rule.evidence})
    sql = "SELECT document_id, text FROM documents WHERE document_id IN ({})"
    texts = dict(ledger.among(sql, cited))
    lost = Counter(
        (each.document_id, each.source)
        for rule in rules
        for each in rule.evidence
        if each.quote not in texts.get(each.document_id, "")
    )
    for (document_id, source), count in lost.items():
        text = f"{short_source(source)} no longer holds {several(count, 'quotation')} of rules."
        yield Fault("lost_evidence", document_id, text, "akb build", REBUILD)
    shown = {mode.id: {e.episode_id for e in mode.evidence} for mode in snapshot.modes.values()}
    sql = "SELECT episode_id FROM entries WHERE episode_id IN ({})"
    held = {row[0] for row in ledger.among(sql, sorted(set().union(*shown.values())))}
    for mode_id, episodes in shown.items():
        if gone := episodes - held:
            name = snapshot.modes[mode_id].name
            text = f'"{cut(name)}" cites {several(len(gone), "episode")} that cannot be read.'
            yield Fault("lost_evidence", mode_id, text, "akb build", REBUILD)
