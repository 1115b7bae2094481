import json

import pytest
from typer.testing import CliRunner

from akb_assets.cli import app


def hook(akb, event, *options):
    text = event if isinstance(event, str) else json.dumps(event)
    return CliRunner().invoke(app, ["hook", "--workdir", str(akb.workdir), *options], input=text)


def test_it_speaks_only_for_an_approved_rule(built):
    modes = {mode["id"]: mode for mode in built.items("failures") if mode["kind"] == "tool_error"}
    skill, rule = next(
        (skill, rule)
        for skill in built.items("skills", "list")
        for rule in skill["rules"]
        if rule["mode_id"] in modes
    )
    error = modes[rule["mode_id"]]["evidence"][0]["excerpt"]
    event = {"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "error": error}
    assert hook(built, event).output == ""
    built.run("proposals", "approve", skill["pending_proposal"])
    reply = json.loads(hook(built, event).output)["hookSpecificOutput"]
    assert reply["hookEventName"] == "PostToolUseFailure"
    assert rule["title"] in reply["additionalContext"]
    for change in ({"is_interrupt": True}, {"hook_event_name": "Stop"}, {"error": "a new thing"}):
        assert hook(built, event | change).output == ""


@pytest.mark.parametrize("event", ["", "{", "[]", {"error": 3}, {"error": "x: command not found"}])
@pytest.mark.parametrize("options", [(), ("--workspace", "Not A Name")])
def test_it_is_silent_and_harmless_otherwise(akb, event, options):
    result = hook(akb, event, *options)
    assert (result.exit_code, result.output) == (0, "") and not akb.workdir.exists()


def test_check_shows_what_is_wrong(akb):
    result = hook(akb, {}, "--check", "--workspace", "Not A Name")
    assert result.exit_code == 1 and "workspace name" in result.output


def test_the_rule_is_worded_for_the_command_that_failed(built):
    for proposal in built.items("proposals", "list", "--pending"):
        built.run("proposals", "approve", proposal["id"])
    event = {"error": "bash: pytest: command not found", "tool_input": {"command": "pytest t/a.py"}}
    reply = json.loads(hook(built, event, "--check").output)["hookSpecificOutput"]
    assert "\nuv run pytest t/a.py\n" in reply["additionalContext"]
