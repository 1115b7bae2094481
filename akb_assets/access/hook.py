"""Answers Claude Code's hook for a failed tool call. Nothing of the event is stored."""

from typing import Any

from akb_assets.readers.projects import project_in
from akb_assets.settings import Settings
from akb_assets.skills.library import workspace_of_skills
from akb_assets.skills.lookup import rule_for_error
from akb_assets.steps.tools import command_of

EVENT = "PostToolUseFailure"


def reply_to(event: dict[str, Any], settings: Settings) -> dict[str, Any] | None:
    if event.get("hook_event_name", EVENT) != EVENT or event.get("is_interrupt"):
        return None
    error, tool = event.get("error") or "", event.get("tool_name") or ""
    command, project = command_of(event.get("tool_input") or {}), project_in(event.get("cwd"))
    if not (rule := rule_for_error(workspace_of_skills(settings), error, tool, command, project)):
        return None
    context = (
        f"This failure is a known one. The approved skill {rule.skill} "
        f"(version {rule.version}) says:\n\n{rule.text}"
    )
    return {"hookSpecificOutput": {"hookEventName": EVENT, "additionalContext": context}}
