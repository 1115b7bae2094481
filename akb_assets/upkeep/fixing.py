"""Fix: makes the repairs that lose nothing, and proposes the others."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import msgspec
from filelock import Timeout

from akb_assets import proposals
from akb_assets.errors import AkbError
from akb_assets.failures import curation
from akb_assets.skills import document, library
from akb_assets.skills.guard import objection
from akb_assets.upkeep import repairs
from akb_assets.upkeep.records import Change, Fault, Item, Report
from akb_assets.upkeep.run import Upkeep
from akb_assets.upkeep.wording import MAX_NAMED, cut

ORIGIN, ACTOR = "upkeep", "akb"
SKILL_CHARS_READ = 6000

_OFFERS = {
    "merge_mode": "Merge them?",
    "retire_document": "Retire the first? Its text stays in its history.",
    "drop_rule": "Drop that rule?",
    "name_skill": "Give it its folder's name?",
    "describe_skill": "Use it?",
}


@dataclass
class Description:
    description: str


def fix(upkeep: Upkeep) -> Report:
    report = Report(stage="fix", summary="")
    upkeep.relying_on("audit")
    faults = [*upkeep.faults, *_descriptions(upkeep, report.problems)]
    # Before any build: what is withdrawn must be judged by the snapshot that the audit read.
    report.items = [*_proposed(upkeep, faults), *_renamed(upkeep, faults)]
    try:
        report.items += _rebuilt(upkeep, faults)
    except AkbError as error:
        report.failed = True
        report.problems.append(upkeep.clean(f"The build that the repairs need failed. {error}"))
    report.counts = dict.fromkeys(("repaired", "proposed", "waiting"), 0)
    report.counts |= Counter(item.kind for item in report.items)
    report.summary = "{repaired} repaired, {proposed} proposed, {waiting} still waiting.".format(
        **report.counts
    )
    if not (report.items or report.failed):
        report.summary = "Nothing that AKB can repair."
    return report


def _renamed(upkeep: Upkeep, faults: Sequence[Fault]) -> Iterator[Item]:
    for fault in faults:
        if fault.repair and fault.repair.action == "rename_mode" and upkeep.snapshot:
            curation.rename(upkeep.ledger, upkeep.snapshot.mode(fault.id), fault.repair.to)
            text = f'Renamed a failure mode to "{fault.repair.to}", to tell it from its namesake.'
            yield Item(kind="repaired", id=fault.id, text=text)


def _rebuilt(upkeep: Upkeep, faults: Sequence[Fault]) -> Iterator[Item]:
    """All that a build makes can be made again from the ledger and the raw log."""
    if not {"rebuild", "rename_mode"} & {each.repair.action for each in faults if each.repair}:
        return
    upkeep.ledger.advance()
    if upkeep.rebuild:
        # Never waited for: its holder may be waiting for this run.
        with suppress(Timeout), upkeep.workspace.writer_lock().acquire(blocking=False):
            upkeep.forget_snapshot()
            upkeep.rebuild()
            yield Item(kind="repaired", id="build", text="Built and published the workspace anew.")
            return
    text = "A build will finish the repairs. Under `akb up` it starts by itself."
    yield Item(kind="waiting", id="build", text=text, command="akb build")


def _descriptions(upkeep: Upkeep, problems: list[str]) -> Iterator[Fault]:
    """A model writes the description that an invalid skill lacks."""
    declined = repairs.declined(upkeep.ledger)
    for name in (fault.id for fault in upkeep.faults if fault.kind == "invalid_skill"):
        text = library.get_skill(upkeep.ledger, name).text
        is_sound = 0 < len(document.description_of(text)) <= document.MAX_DESCRIPTION_CHARS
        if is_sound or Change("describe_skill", name).key in declined:
            continue
        data = {"name": name, "text": text[:SKILL_CHARS_READ]}
        said = upkeep.ask("describe_skill", data, Description, problems)
        new = upkeep.clean(cut(said.description, 500)) if said else ""
        if new and repairs.with_field(text, "description", new) and not objection("", new):
            offer = f'Skill {name} needs a description. A model wrote: "{new}"'
            yield Fault("invalid_skill", name, offer, repair=Change("describe_skill", name, new))


def _proposed(upkeep: Upkeep, faults: Sequence[Fault]) -> list[Item]:
    """Pending fixes whose fault has gone are withdrawn."""
    ledger, offers, items = upkeep.ledger, list(_offers(faults)), []
    with ledger.transaction():
        pending = proposals.listed(ledger, status="pending", kind="fix")
        waiting = {each.id for each in pending}
        for target, summary, changes, likeness in offers:
            content = {"changes": msgspec.to_builtins(changes), "likeness": round(likeness, 2)}
            # A fault that returns after its fix was approved is a new one.
            approved = proposals.listed(ledger, status="approved", kind="fix", target=target)
            held = proposals.propose(
                *(ledger, "fix", target, content),
                summary=summary,
                origin=ORIGIN,
                base=str(len(approved)),
                actor=ACTOR,
                supersede=True,
            )
            if held.status == "pending":
                kind = "waiting" if held.id in waiting else "proposed"
                command = f"akb proposals show {held.id}"
                items.append(Item(kind=kind, id=held.id, text=summary, command=command))
        targets = {target for target, *_ in offers}
        # A run without a model offers no description, though the skill still needs one.
        targets |= {f"describe_skill {each.id}" for each in faults if each.kind == "invalid_skill"}
        for each in pending if upkeep.snapshot else ():
            if each.target not in targets and not _needs_a_model(upkeep, each):
                proposals.outdate(ledger, "fix", each.target, "its fault has gone", ORIGIN)
    return items


def _needs_a_model(upkeep: Upkeep, proposal: proposals.Proposal) -> bool:
    """A merge that a model vouched for has not gone away because this run has none."""
    is_loose = proposal.content["likeness"] < upkeep.settings.upkeep.similarity
    return is_loose and proposal.target.startswith("merge_mode") and upkeep.models is None


def _offers(faults: Sequence[Fault]) -> Iterator[tuple[str, str, list[Change], float]]:
    """A folder added twice is one decision, so exact copies share a proposal."""
    copies = []
    for fault in faults:
        if (change := fault.repair) is None or change.action not in _OFFERS:
            continue
        if change.action == "retire_document" and fault.likeness == 1:
            copies.append((fault, change))
        else:
            summary = f"{fault.text} {_OFFERS[change.action]}"
            yield change.key, summary, [change], fault.likeness
    if copies:
        summary = _about_copies([fault for fault, _ in copies])
        yield "retire_document copies", summary, [change for _, change in copies], 1


def _about_copies(copies: Sequence[Fault]) -> str:
    named = " ".join(fault.text for fault in copies[:MAX_NAMED])
    if len(copies) == 1:
        return f"{named} Retire the first?"
    if unnamed := len(copies[MAX_NAMED:]):
        named += f" `akb maintain audit --all` names {unnamed:,} more."
    return f"Retire {len(copies):,} copies? {named}"
