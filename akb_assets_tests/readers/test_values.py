"""Commands, skills, projects, times and Episodes as people spell them."""

from datetime import UTC, datetime

import pytest

from akb_assets.errors import BadRecordError
from akb_assets.readers.projects import project_in
from akb_assets.readers.tools import skills_in, with_command
from akb_assets.readers.values import time_of
from akb_assets.schema import ToolCall, Turn

MOMENT = datetime(2026, 9, 21, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("arguments", "command"),
    [
        ({"command": ["/bin/zsh", "-lc", "ls | wc"]}, "ls | wc"),
        ({"command": ["powershell.exe", "-NoProfile", "-Command", "dir"]}, "dir"),
        ({"command": ["python", "-c", "print(1)"]}, "python -c 'print(1)'"),
        ({"cmd": "ls"}, "ls"),
    ],
)
def test_commands(arguments, command):
    assert with_command(ToolCall("shell", "", arguments)).arguments == {"command": command}


@pytest.mark.parametrize(
    ("tool", "arguments", "skills"),
    [
        ("shell", {"command": "cd x && cat 'skills/glaze/SKILL.md' 2>/dev/null"}, ["glaze"]),
        ("read_file", {"path": "C:\\skills\\glaze\\SKILL.md"}, ["glaze"]),
        ("shell", {"command": "cat > skills/glaze/SKILL.md"}, []),
        ("shell", {"command": "git add skills/glaze/SKILL.md"}, []),
        ("shell", {"command": "cat skills/*/SKILL.md"}, []),
        ("Write", {"file_path": "skills/glaze/SKILL.md"}, []),
    ],
)
def test_a_skill_is_loaded_by_reading_it_without_error(tool, arguments, skills):
    call = Turn("assistant", tool_calls=[ToolCall(tool, "c1", arguments)])
    assert skills_in([call]) == skills
    assert skills_in([call, Turn("tool", tool_call_id="c1", is_error=True)]) == []


@pytest.mark.parametrize(
    ("directory", "project"),
    [
        ("C:\\Users\\kim\\pottery\\", "pottery"),
        ("/srv/pottery/.claude/worktrees/fix", "pottery"),
        ("/home/kim", None),
        ("/mnt/c/Users/kim", None),
    ],
)
def test_projects(directory, project):
    assert project_in(directory) == project


@pytest.mark.parametrize(
    "spelling",
    ["2026-09-21T11:00:00+02:00", "2026-09-21 09:00", "21 Sep 2026 9:00", 1789981200, 1789981200e3],
)
def test_times(spelling):
    assert time_of(spelling) == MOMENT


@pytest.mark.parametrize("spelling", ["03/04/2026", "21 Sep 2026 9:00 CST"])
def test_an_ambiguous_time_is_refused(spelling):
    with pytest.raises(BadRecordError, match="ambiguous"):
        time_of(spelling)


def test_an_episode_as_a_person_types_it(read_trace):
    turns = [{"Role": "User", "Content": "hi"}]
    record = {"Episode ID": 7, "Outcome": "PASS", "startedAt": 1789981200, "Turns": turns, "x": 1}
    [episode] = read_trace([record]).episodes
    assert (episode.episode_id, episode.outcome, episode.started_at) == ("7", "success", MOMENT)
    assert (episode.turns, episode.metadata) == ([Turn("user", "hi")], {"x": 1})


_USAGE = {"input_tokens": "12", "output_tokens": None}


@pytest.mark.parametrize(
    "record",
    [
        {"episode_id": "a", "turns": [{"role": "assistant", "content": "Done", "usage": _USAGE}]},
        {"choices": [{"message": {"role": "assistant", "content": "Done"}}], "usage": _USAGE},
    ],
)
def test_token_counts_may_be_text_or_null(read_trace, record):
    [episode] = read_trace([record]).episodes
    usage = episode.turns[-1].usage
    assert (usage.input_tokens, usage.output_tokens) == (12, 0)
