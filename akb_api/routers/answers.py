"""Questions, scenarios, gaps and tickets."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Request, Response
from pydantic import BaseModel, ConfigDict, Field

from akb_api.answers import DEFAULT_LIMIT, Limit, Offset, Page, answer, page_of
from akb_api.callers import Caller, CallerParam
from akb_api.gate import Policy
from akb_api.routing import Router, allow
from akb_assets.answers import asking, tickets
from akb_assets.answers.agent import run_scenario
from akb_assets.answers.gaps import Gap, open_gaps
from akb_assets.answers.records import Answer, Ruling
from akb_assets.proposals import Proposal
from akb_assets.search.embedding import uses_endpoint
from akb_assets.search.records import MAX_QUERY_CHARS
from akb_assets.search.scrubbing import prose_cleaner
from akb_assets.search.searching import Searcher

router = Router(prefix="/v1", tags=["answers"])

Text = Annotated[str, Field(min_length=1, max_length=MAX_QUERY_CHARS)]


@dataclass
class Question:
    question: Annotated[Text, Field(examples=["How long can an annual plan be refunded?"])]


class Scenario(BaseModel):
    # A misspelt switch must not silently give the other answer.
    model_config = ConfigDict(extra="forbid")

    scenario: Annotated[Text, Field(examples=["a refund on an annual plan after 20 days"])]
    use_knowledge: bool = True
    propose_ticket: bool = False


class WantedTicket(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str = Field("", max_length=tickets.MAX_TITLE_CHARS)
    body: str = Field("", max_length=MAX_QUERY_CHARS)
    priority: tickets.Priority = "normal"
    mode_id: str | None = None


@router.post("/ask")
@allow("all", limit="write")
def ask(request: Request, caller: CallerParam, body: Question) -> Answer:
    """With no support the answer is null, and the question is kept, scrubbed, as a gap."""
    if _writes_by_model(caller) or uses_endpoint(caller.settings):
        _count_model_call(request, caller)
    return asking.ask(caller.settings, caller.published.derived(Searcher), body.question)


@router.post("/agent/run")
@allow("all", limit="write")
def run_agent(request: Request, caller: CallerParam, body: Scenario) -> Ruling:
    """Decide by the compiled rules alone, or with `use_knowledge` off, without them."""
    if _writes_by_model(caller) and not body.use_knowledge:
        _count_model_call(request, caller)
    searcher = caller.published.derived(Searcher)
    switches = body.use_knowledge, body.propose_ticket
    return run_scenario(caller.settings, searcher, body.scenario, *switches, caller.actor)


@router.get("/gaps", response_model=Page[Gap])
@allow("developer")
def gaps(caller: CallerParam, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0) -> Response:
    """The questions that went unanswered, the most asked first."""
    if not caller.shown.exists():
        return answer(Page([], 0))
    with caller.ledger() as ledger:
        return answer(page_of(open_gaps(ledger), Gap, limit, offset))


@router.get("/tickets", response_model=Page[tickets.Ticket])
@allow("developer")
def list_tickets(caller: CallerParam, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0) -> Response:
    """The approved tickets, newest first, each with the result of its delivery."""
    if not caller.shown.exists():
        return answer(Page([], 0))
    with caller.ledger() as ledger:
        return answer(page_of(tickets.list_tickets(ledger), tickets.Ticket, limit, offset))


@router.post("/tickets")
@allow("developer", limit="write")
def propose_ticket(caller: CallerParam, body: WantedTicket) -> Proposal:
    """Give a title, or a failure mode to write it from. Only approval makes the ticket."""
    return proposed_ticket(caller, body, "api")


def _writes_by_model(caller: Caller) -> bool:
    return caller.settings.answers.use_model and caller.settings.llm.is_usable()


def _count_model_call(request: Request, caller: Caller) -> None:
    """The tighter rate limit is only for requests that reach the endpoint."""
    request.app.state.gate.admit(caller, Policy("all", "model"))


def proposed_ticket(caller: Caller, body: WantedTicket, origin: str) -> Proposal:
    wanted = tickets.Wanted(body.title, body.body, body.priority)
    if body.mode_id:
        wanted = tickets.about_mode(caller.snapshot().mode(body.mode_id), wanted)
    clean = prose_cleaner(caller.settings, caller.existing())
    with caller.ledger() as ledger:
        return tickets.propose_ticket(ledger, clean, wanted, origin, caller.actor)
