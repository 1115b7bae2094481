"""Skills, their versions, and what each version did in the field."""

from dataclasses import dataclass

from fastapi import Response

from akb_api.answers import DEFAULT_LIMIT, Limit, Offset, Page, answer, page_of
from akb_api.callers import Caller, CallerParam
from akb_api.routing import Router, allow
from akb_assets.errors import AkbError
from akb_assets.proposals import ConflictError
from akb_assets.skills import library
from akb_assets.skills.document import unified_diff
from akb_assets.skills.effect import VersionEffect, skill_effect
from akb_assets.skills.library import SkillSummary, SkillVersion

router = Router(prefix="/v1/skills", tags=["skills"])


@dataclass
class SkillDiff:
    name: str
    before: int | None
    after: int
    diff: str


@dataclass
class SkillRollback:
    version: int | None = None
    """By default, the one before the current one."""


@router.get("", response_model=Page[SkillSummary])
@allow("all")
def skills(caller: CallerParam, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0) -> Response:
    """The approved skills. A developer also gets the drafts, whose `version` is null."""
    held = skills_of(caller, drafts=caller.persona == "developer")
    return answer(page_of(held, SkillSummary, limit, offset))


@router.get("/{name}")
@allow("all")
def skill(caller: CallerParam, name: str, version: int | None = None) -> SkillVersion:
    """An approved SKILL.md: the current one, unless a version is named."""
    with caller.skills_ledger() as ledger:
        return library.get_skill(ledger, name, version)


@router.get("/{name}/versions", response_model=Page[SkillVersion])
@allow("all")
def versions_of_skill(
    caller: CallerParam, name: str, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0
) -> Response:
    """Oldest first."""
    with caller.skills_ledger() as ledger:
        return answer(page_of(library.versions(ledger, name), SkillVersion, limit, offset))


@router.get("/{name}/diff")
@allow("all")
def diff_of_skill(
    caller: CallerParam, name: str, before: int | None = None, after: int | None = None
) -> SkillDiff:
    """Between two versions: by default, the current one and the one before it."""
    with caller.skills_ledger() as ledger:
        new = library.get_skill(ledger, name, after)
        before = new.version - 1 or None if before is None else before
        old = None if before is None else library.get_skill(ledger, name, before).text
    return SkillDiff(name, before, new.version, unified_diff(name, old, new.text))


@router.get("/{name}/effect", response_model=Page[VersionEffect])
@allow("all")
def effect_of_skill(
    caller: CallerParam, name: str, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0
) -> Response:
    """For each version, how the runs that used it compare with those before."""
    with caller.skills_ledger() as ledger:
        version, effects = library.get_skill(ledger, name).version, None
        # The sample's runs say nothing of the caller's own skills.
        if caller.of_skills() == caller.shown:
            effects = caller.published.derived(
                lambda snapshot: skill_effect(ledger, snapshot.tables(), name),
                key=(skill_effect, name, version),
            )
    return answer(page_of(effects or [], VersionEffect, limit, offset))


@router.post("/{name}/rollback")
@allow("approver", limit="write")
def roll_back_skill(
    caller: CallerParam, name: str, body: SkillRollback | None = None
) -> SkillVersion:
    """Copy an earlier version forward. It changes what agents are told, so it needs an approver."""
    with caller.skills_ledger() as ledger:
        try:
            return library.rollback(ledger, name, body.version if body else None, caller.actor)
        except AkbError as error:
            raise ConflictError(str(error)) if type(error) is AkbError else error from None


def skills_of(caller: Caller, drafts: bool = False) -> list[SkillSummary]:
    if not caller.shown.exists():
        return []
    with caller.skills_ledger() as ledger:
        return library.list_skills(ledger, drafts)
