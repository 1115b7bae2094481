"""Who is asking, and the workspace that they reach. Routes and MCP tools both get a Caller."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from fastapi import Depends, Request

from akb_api.published import Library, Published
from akb_assets.access.keys import Key, Persona
from akb_assets.errors import NotFoundError, UsageError
from akb_assets.knowledge import Cell, CellSummary, CostedCell, CostedMode, FailureMode, ModeSummary
from akb_assets.proposals.holding import workspace_holding
from akb_assets.settings import Settings
from akb_assets.skills.library import workspace_of_skills
from akb_assets.store.ledger import OWNER, Ledger
from akb_assets.store.snapshots import Snapshot
from akb_assets.store.workspace import SAMPLE_WORKSPACE, Workspace

SCOPE_KEY = "akb.caller"

AnyCell = Cell | CostedCell | CellSummary
AnyMode = FailureMode | CostedMode | ModeSummary

CELL_VIEWS: dict[Persona, type] = {"user": CellSummary, "manager": CostedCell, "developer": Cell}
MODE_VIEWS: dict[Persona, type] = {
    "user": ModeSummary,
    "manager": CostedMode,
    "developer": FailureMode,
}


class _LedgerInUse(Ledger):
    def __init__(self, workspace: Workspace, actor: str) -> None:
        # This refuses a ledger that was lost, in whose place a blank one would be made.
        workspace.require_known_format()
        super().__init__(workspace.ledger_path)
        self._actor = actor

    def audit(self, action: str, actor: str = OWNER, **detail: Any) -> None:
        super().audit(action, self._actor if actor == OWNER else actor, **detail)


@dataclass
class Caller:
    settings: Settings
    library: Library
    named: Workspace
    """The workspace of the key or the header. It need not exist."""
    persona: Persona
    actor: str
    """For the audit log: a key's id, `portal`, `local` or `mcp`."""
    can_approve: bool = False
    key: Key | None = None

    @cached_property
    def published(self) -> Published:
        return self.library.current(self.named.name)

    @property
    def shown(self) -> Workspace:
        """The workspace to read: the named one, or the sample that stands in. It need not exist."""
        return self.published.workspace

    def existing(self) -> Workspace:
        """The shown workspace, for looking up or acting on something that it holds."""
        if not self.shown.exists():
            raise NotFoundError(f"Workspace {self.shown.name} holds nothing yet.")
        return self.shown

    def ledger(self, workspace: Workspace | None = None) -> Ledger:
        """By default the shown workspace's, with audit records under the caller's name."""
        return _LedgerInUse(workspace or self.existing(), self.actor)

    def of_skills(self, proposal_id: str | None = None) -> Workspace:
        """Where the command line keeps skills and decisions, or else that one proposal."""
        if self.existing().name == self.named.name:
            return self.shown
        settings = self.settings.model_copy(update={"workspace": self.named.name})
        if proposal_id:
            return workspace_holding(settings, proposal_id)
        return workspace_of_skills(settings)

    def skills_ledger(self, proposal_id: str | None = None) -> Ledger:
        return self.ledger(self.of_skills(proposal_id))

    def receiving(self) -> Workspace:
        """The workspace for the caller's own data, created if it is new. Never the sample."""
        if self.named.name == SAMPLE_WORKSPACE:
            raise UsageError("The sample takes no data. Name another workspace, or none.")
        return self.settings.open_workspace(self.named.name)

    def snapshot(self) -> Snapshot:
        if snapshot := self.published.snapshot():
            return snapshot
        raise NotFoundError(
            f"Nothing is published in workspace {self.shown.name} yet. Run `akb build`."
        )


async def _caller(request: Request) -> Caller:
    caller: Caller = request.scope[SCOPE_KEY]
    return caller


CallerParam = Annotated[Caller, Depends(_caller)]
