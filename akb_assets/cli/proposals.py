"""`akb proposals`: read and decide on proposed changes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from akb_assets.cli.frame import Call, command
from akb_assets.cli.terminal import aside, say, table

if TYPE_CHECKING:
    from akb_assets.proposals import Proposal, Validation
    from akb_assets.store.ledger import Ledger

app = typer.Typer(help="Decide on proposed changes.", no_args_is_help=True)

ProposalId = Annotated[str, typer.Argument(metavar="ID")]

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def register(root: typer.Typer) -> None:
    root.add_typer(app, name="proposals")


@command(app, "list")
def list_proposals(
    call: Call,
    pending: Annotated[bool, typer.Option("--pending", help="Only those still open.")] = False,
) -> None:
    """List proposals, the pending ones first."""
    from akb_assets import proposals

    with shown_ledger(call) as ledger:
        found = proposals.listed(ledger, status="pending" if pending else None)
    call.show_list(found, lambda _: _show_list(call, found))


@command(app)
def show(call: Call, proposal_id: ProposalId) -> None:
    """Show what a proposal would change, and how it was tested."""
    from akb_assets import proposals
    from akb_assets.skills.proposing import diff_of

    with shown_ledger(call, proposal_id) as ledger:
        proposal = proposals.get(ledger, proposal_id)
        diff = diff_of(ledger, proposal) if proposal.kind == "skill" else None
    call.show(msgspec.to_builtins(proposal) | {"diff": diff}, lambda _: _show(call, proposal, diff))


@command(app)
def approve(call: Call, proposal_id: ProposalId) -> None:
    """Make the change. A proposal is decided once."""
    from akb_assets import proposals
    from akb_assets.skills.library import current_version

    with shown_ledger(call, proposal_id) as ledger:
        proposal = proposals.approve(ledger, proposal_id)
        skill = current_version(ledger, proposal.target) if proposal.kind == "skill" else None
    if proposal.kind == "ticket":
        _deliver(call, proposal)

    def render(_: object) -> None:
        made = f"{skill.name} is now at version {skill.version}" if skill else proposal.summary
        tested = f" ({proposal.validation.verdict})" if skill else ""
        say(f"Approved {proposal.id}{tested}: {made}", "bold")
        if skill:
            show_next(call, *SHIPPING, (f"skills effect {skill.name}", "once new traces are built"))

    call.show(proposal, render)


@command(app)
def reject(
    call: Call,
    proposal_id: ProposalId,
    reason: Annotated[str | None, typer.Option(help="Kept with the decision.")] = None,
) -> None:
    """Turn a proposal down. It does not come back without new evidence."""
    from akb_assets import proposals
    from akb_assets.scrub.scrubber import Scrubber
    from akb_assets.skills.originals import scrubbed

    with shown_ledger(call, proposal_id) as ledger:
        reason = reason and scrubbed(Scrubber(ledger.secret, call.settings.scrub), reason)
        proposal = proposals.reject(ledger, proposal_id, reason=reason)
    call.show(proposal, lambda _: say(f"Rejected {proposal.id}. Only new evidence brings it back."))


SHIPPING = (
    ("skills export .claude/skills", "write the skills where your agent loads them"),
    ("skills export AGENTS.md", "or write their rules as a block in its instructions"),
)


@contextmanager
def shown_ledger(call: Call, proposal_id: str | None = None) -> Iterator["Ledger"]:
    from akb_assets.proposals.holding import workspace_holding
    from akb_assets.skills.library import workspace_of_skills

    settings = call.settings
    workspace = (
        workspace_holding(settings, proposal_id) if proposal_id else workspace_of_skills(settings)
    )
    if workspace.name != settings.workspace:
        aside("This is the synthetic sample. Your own traces: akb build PATH")
    elif settings.shown_workspace().name != workspace.name:
        aside(
            "Your skills get rules from your own traces: akb build PATH. "
            "For the sample's proposals, add --workspace sample."
        )
    with workspace.ledger() as ledger:
        yield ledger


def show_next(call: Call, *steps: tuple[str, str]) -> None:
    say("\nNext:", "bold")
    for words, purpose in steps:
        say(f"  akb {words}{call.own_options()}   # {purpose}")


def show_diff(diff: str) -> None:
    for line in diff.splitlines():
        say(line, _DIFF_STYLES.get(line[:1], ""))


def _deliver(call: Call, proposal: "Proposal") -> None:
    """The approval stands even if the webhook fails."""
    from akb_assets.answers.delivery import deliver_tickets
    from akb_assets.proposals.holding import workspace_holding

    for ticket in deliver_tickets(call.settings, workspace_holding(call.settings, proposal.id)):
        remedy = " `akb tickets deliver` tries again." * (ticket.state == "failed")
        aside(f"Ticket {ticket.id}: {ticket.state} ({ticket.result}).{remedy}")


def _show_list(call: Call, found: Sequence["Proposal"]) -> None:
    if not found:
        say("No proposals. A build drafts one when a failure recurs and the traces show its cure.")
        return
    table(
        ("Id", "Status", "Changes", "Test", "Summary"),
        [(p.id, p.status, f"{p.kind} {p.target}", p.validation.verdict, p.summary) for p in found],
    )
    if found[0].status == "pending":
        show_next(call, (f"proposals show {found[0].id}", "read it"), *_decisions(found[0]))


def _show(call: Call, proposal: "Proposal", diff: str | None) -> None:
    say(f"{proposal.id}  {proposal.kind} {proposal.target}  ({proposal.status})", "bold")
    say(proposal.summary)
    tested = _tested(proposal.validation) if proposal.kind == "skill" else ""
    say(f"From {proposal.origin}, at {proposal.created_at}. {tested}".rstrip())
    if proposal.decided_at:
        say(f"Decided by {proposal.decided_by}, at {proposal.decided_at}.")
    if proposal.reason:
        say(f"Reason: {proposal.reason}")
    say()
    if diff:
        show_diff(diff)
    else:
        held = {name: value for name, value in proposal.content.items() if value not in (None, "")}
        table(("", ""), [(name, _in_words(value)) for name, value in held.items()])
    if proposal.status == "pending":
        show_next(call, *_decisions(proposal))


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}: {each}" for name, each in value.items())
    return "\n".join(map(_in_words, value)) if isinstance(value, list) else str(value)


def _tested(test: "Validation") -> str:
    if test.interval is None:
        return f"{test.verdict.capitalize()}: {test.note or 'it has not been tested.'}"
    low, high = (round(100 * bound) for bound in test.interval)
    proxy = ", by a proxy for success" if test.is_proxy else ""
    return f"{test.verdict.capitalize()}: {low:+} to {high:+} points on {test.n} cases{proxy}."


def _decisions(proposal: "Proposal") -> list[tuple[str, str]]:
    return [
        (f"proposals approve {proposal.id}", "make the change"),
        (f"proposals reject {proposal.id}", "turn it down"),
    ]
