"""Analyze: ranks the gaps by what they cost, one line for each thing that the owner can do."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from akb_assets.answers.asking import close_answered_gaps
from akb_assets.answers.gaps import open_gaps
from akb_assets.search.searching import Searcher
from akb_assets.skills.guard import gives_orders
from akb_assets.upkeep import gaps
from akb_assets.upkeep.records import Gap, GapKind, Item, Report
from akb_assets.upkeep.run import Upkeep
from akb_assets.upkeep.wording import cut, several, some_of

PHRASED_GAPS = 20
MAX_PHRASE_CHARS = 200

SINGLED_OUT = 3
"""Of the modes of one kind that have no draft. The cheaper ones share a line."""

_LINES: dict[GapKind, str] = {
    "no_recovery": 'No cure is known for "{title}" ({over}). Document one, or mute it',
    "no_skill": 'No rule could be drafted against "{title}" ({over}). Write one, or mute it',
    "question": 'No document answers "{title}" ({over})',
    "no_success": "Cell {title} has no successful run to learn from ({over})",
    "old_rules": "Check that {title} still holds: it gives {over}",
    "unused_skill": "Skill {title} was loaded in none of {over}",
}


@dataclass
class Phrase:
    id: str
    search_phrase: str


@dataclass
class Phrases:
    phrases: list[Phrase]


def analyze(upkeep: Upkeep) -> Report:
    ledger, limits = upkeep.ledger, upkeep.settings.upkeep
    answered = _close_answered(upkeep)
    report = Report(stage="analyze", summary="No gaps.", gaps=list(gaps.in_questions(ledger)))
    if snapshot := upkeep.snapshot:
        report.gaps += [
            *gaps.in_modes(snapshot, ledger),
            *gaps.in_cells(snapshot, limits),
            *gaps.in_rules(snapshot, limits),
            *gaps.in_skills(snapshot, ledger, limits),
        ]
    else:
        report.problems.append("No sound build is published, so traces and rules were not read.")
    report.gaps.sort(key=lambda gap: (-gap.cost, gap.kind, gap.id))
    _rephrase(upkeep, report)
    items = map(_item, _by_remedy(report.gaps))
    report.items = sorted(items, key=lambda item: -item.detail["cost"])
    report.counts = dict(Counter(gap.kind for gap in report.gaps))
    if report.gaps:
        report.summary = f"{several(len(report.gaps), 'gap')}, the costliest first."
    if answered:
        report.summary += f" Closed {several(answered, 'question')} that the documents now answer."
    return report


def _close_answered(upkeep: Upkeep) -> int:
    """Before the ranking, or research would send them out and curation propose more pages."""
    if not (upkeep.snapshot and open_gaps(upkeep.ledger)):
        return 0
    return len(close_answered_gaps(upkeep.settings, Searcher(upkeep.snapshot)))


def _by_remedy(ranked: list[Gap]) -> list[list[Gap]]:
    """Gaps that one decision settles share a line, and so do the minor ones of a kind."""
    groups: dict[tuple[str, str], list[Gap]] = defaultdict(list)
    seen: Counter[GapKind] = Counter()
    for gap in ranked:
        if gap.draft:
            groups["draft", gap.draft].append(gap)
            continue
        seen[gap.kind] += 1
        is_mode = gap.kind in ("no_skill", "no_recovery")
        is_minor = is_mode and (gap.cost < 1 or seen[gap.kind] > SINGLED_OUT)
        groups[gap.kind, "" if is_minor or gap.kind == "unused_skill" else gap.id].append(gap)
    return list(groups.values())


def _item(group: list[Gap]) -> Item:
    first, text = group[0], _sentence(group)
    # Minor gaps are still so many decisions, so they rank by the costliest.
    cost = sum(gap.cost for gap in group) if first.draft else first.cost
    if first.kind not in ("question", "old_rules", "unused_skill") and round(cost):
        each = "up to {} each" if len(group) > 1 and not first.draft else "about {}"
        text += f". Cost: {each.format(several(round(cost), 'run'))}"
    detail = {"cost": round(cost, 2), "gaps": [gap.id for gap in group]}
    return Item(kind=first.kind, id=first.id, text=f"{text}.", command=first.command, detail=detail)


def _sentence(group: list[Gap]) -> str:
    first, others = group[0], len(group) - 1
    if first.draft:
        more = f" and {several(others, 'other failure')}" if others else ""
        mode = f'"{cut(first.title)}" ({first.counted_over})'
        return f"Decide on the draft of {first.draft}, which guards against {mode}{more}"
    names = some_of([cut(gap.title, 60) for gap in group], "; ")
    if first.command == gaps.INSTALL_SKILLS:
        return f"No trace shows any skill being loaded. Check that your agents have these: {names}"
    if not others:
        return _LINES[first.kind].format(title=cut(first.title), over=first.counted_over)
    if first.kind == "unused_skill":
        return f"Sharpen the description of, or drop, the skills that no run loads: {names}"
    lacking = "rule" if first.kind == "no_skill" else "known cure"
    return f"{len(group):,} smaller failures have no {lacking}: {names}"


def _rephrase(upkeep: Upkeep, report: Report) -> None:
    """A model turns a mode's masked signature into what a person would search for."""
    wanted = [gap for gap in report.gaps if gap.question and gap.kind != "question"]
    by_id = {gap.id: gap for gap in wanted[:PHRASED_GAPS]}
    # By id and without counts, so that the answer stays cached while the costs drift.
    data = [
        {"id": key, "title": gap.title, "phrase": gap.question}
        for key, gap in sorted(by_id.items())
    ]
    said = upkeep.ask("phrase_gaps", data, Phrases, report.problems) if data else None
    for each in said.phrases if said else ():
        phrase = cut(each.search_phrase, MAX_PHRASE_CHARS)
        if each.id in by_id and phrase and not gives_orders(phrase):
            by_id[each.id].question = upkeep.clean(phrase)
