"""The MCP tools. Their docstrings are what an agent reads. None of them approves anything."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from akb_api.answers import Page, page_of
from akb_api.callers import MODE_VIEWS, Caller
from akb_api.routers import answers
from akb_api.routers.failures import modes_of
from akb_api.routers.search import search
from akb_api.routers.skills import skills_of
from akb_api.routing import allow
from akb_assets.answers import asking
from akb_assets.answers.tickets import MAX_TITLE_CHARS, Priority
from akb_assets.failures.matching import modes_for_error
from akb_assets.knowledge import FailureMode, ModeKind
from akb_assets.proposals.records import Status
from akb_assets.search.records import MAX_QUERY_CHARS, HitKind
from akb_assets.search.searching import Searcher
from akb_assets.skills import library
from akb_assets.skills.edits import Edit
from akb_assets.skills.proposing import diff_of, propose_edits

EVIDENCE_SHOWN = 3
MAX_ERROR_CHARS = 200_000

Few = Annotated[int, Field(ge=1, le=50)]


@dataclass
class Proposed:
    proposal_id: str
    status: Status
    diff: str


@allow("all", searches=True)
def search_knowledge(
    caller: Caller,
    query: Annotated[str, Field(max_length=MAX_QUERY_CHARS)],
    kind: HitKind | None = None,
    limit: Few = 5,
) -> object:
    """Search company documents and what earlier runs taught. Use it before a task with pitfalls."""
    return search(caller, query, kind, limit)


@allow("all", limit="model")
def ask(caller: Caller, question: answers.Text) -> object:
    """Get an answer with its source and quotation. It is null if nothing supports one."""
    return asking.ask(caller.settings, caller.published.derived(Searcher), question)


@allow("all")
def diagnose_error(
    caller: Caller, error: Annotated[str, Field(max_length=MAX_ERROR_CHARS)]
) -> object:
    """Given a failed tool call's output, get its known cause and what fixed it before, best first."""
    snapshot = caller.published.snapshot()
    modes = modes_for_error(snapshot, caller.settings.scrub, error) if snapshot else []
    return _brief(caller, modes, len(modes), 0)


@allow("all")
def list_failure_modes(
    caller: Caller,
    kind: ModeKind | None = None,
    limit: Few = 10,
    offset: Annotated[int, Field(ge=0)] = 0,
) -> object:
    """List recurring failures, commonest first, with their recoveries and some of the evidence."""
    return _brief(caller, modes_of(caller, kind), limit, offset)


@allow("all")
def list_skills(caller: Caller) -> object:
    """List the approved skills by name and description."""
    held = skills_of(caller)
    items = [{"name": s.name, "description": s.description, "version": s.version} for s in held]
    return Page(items, len(items))


@allow("all")
def get_skill(caller: Caller, name: str) -> object:
    """Get the current approved SKILL.md of a skill."""
    with caller.skills_ledger() as ledger:
        return library.get_skill(ledger, name)


@allow("developer", limit="write")
def propose_skill_edit(caller: Caller, name: str, edits: list[Edit], summary: str) -> object:
    """Propose a few small edits to a skill. Nothing changes until a person approves them.

    Each edit's `anchor` is text that occurs exactly once in the skill. `summary` says why.
    """
    with caller.skills_ledger() as ledger:
        proposal = propose_edits(
            ledger, caller.settings, name, edits, summary=summary, origin="mcp", actor=caller.actor
        )
        return Proposed(proposal.id, proposal.status, diff_of(ledger, proposal))


@allow("developer", limit="write")
def propose_ticket(
    caller: Caller,
    title: Annotated[str, Field(max_length=MAX_TITLE_CHARS)] = "",
    body: Annotated[str, Field(max_length=MAX_QUERY_CHARS)] = "",
    priority: Priority = "normal",
    mode_id: str | None = None,
) -> object:
    """Propose a ticket, with a title or from a failure mode. It opens once a person approves it."""
    wanted = answers.WantedTicket(title=title, body=body, priority=priority, mode_id=mode_id)
    proposal = answers.proposed_ticket(caller, wanted, "mcp")
    return {"proposal_id": proposal.id, "status": proposal.status, "summary": proposal.summary}


TOOLS = (
    search_knowledge,
    ask,
    diagnose_error,
    list_failure_modes,
    list_skills,
    get_skill,
    propose_skill_edit,
    propose_ticket,
)


def _brief(caller: Caller, modes: list[FailureMode], limit: int, offset: int) -> Page[Any]:
    """Every line costs the agent context."""
    page: Page[Any] = page_of(modes, MODE_VIEWS[caller.persona], limit, offset)
    for mode in page.items:
        if isinstance(mode, FailureMode):
            del mode.evidence[EVIDENCE_SHOWN:]
    return page
