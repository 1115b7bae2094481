import pytest
from hypothesis import given
from hypothesis import strategies as st

from akb_assets.skills.document import rules_in
from akb_assets.skills.next_command import next_command
from akb_assets.skills.reminders import reminder

CALLS = ["pytest", "python -m pytest"]
RUNNER = "run `bin/test` instead (worked 9 of 10 times)."
LAUNCHER = "run `uv run pytest` instead (worked 9 of 10 times)."
FORCE = "run `rm` with `-f` (worked 4 of 4 times)."


def rule(*lines):
    text = "\n".join(["### No pytest\n", *lines, "- Evidence: mode 0123456789ab, 9 episodes."])
    return rules_in(text)[0]


@pytest.mark.parametrize(
    ("advice", "line", "expected"),
    [
        (RUNNER, "/usr/bin/python3 -m pytest t/a.py t/b.py", "bin/test t/a.py t/b.py"),
        (RUNNER, "pytest -x t/a.py::test_b t/a.py::test_c 2>&1 | tail", "bin/test t/a.py"),
        (RUNNER, "cd /app && sed -i s/a/b/ x.py && pytest t/", "cd /app && bin/test t/"),
        (LAUNCHER, "CI=1 python -m pytest -x -k cart", "CI=1 uv run pytest -x -k cart"),
        ("run `pip install pytest` first", "pytest t/", "pip install pytest && pytest t/"),
        ("run `pytest` with `LANG=C.UTF-8` set", "pytest t/", "LANG=C.UTF-8 pytest t/"),
        (FORCE, "rm t/a.py gone.py\nrmdir t", "rm -f t/a.py gone.py"),
        (FORCE, "rm a.py && rm b.py gone.py", "rm -f b.py gone.py"),
        # Each of these would take a guess.
        (RUNNER, "pytest -k cart", None),
        (RUNNER, "ls t/", None),
        (RUNNER, "", None),
        ("run `make test` instead", "pytest t/a.py", None),
        ("run `git add` first", "pytest t/a.py", None),
        ("run `git push` with `--set-upstream`", "git push", None),
        ("run `pip install <packages>` first", "pytest t/a.py", None),
        (LAUNCHER, "pytest -k 'a or b'", None),
        (LAUNCHER, "A='b c' pytest", None),
        (FORCE, "rm '*.py'", None),
        (FORCE, "rm -f gone.py", None),
        (FORCE, "rm a.py $(cat list)", None),
        (FORCE, "cd 'my dir' && rm gone.py", None),
        (FORCE, "(cd sub && ls); rm gone.py", None),
        (FORCE, "cd sub || true; rm gone.py", None),
        # Run again, each of these could act on other files or in another environment.
        (FORCE, "cd .. && rm a.py gone.py", None),
        (FORCE, "rm a.py gone.py; cd /srv", None),
        (FORCE, "rm a.py gone.py; mv new.py a.py", None),
        (FORCE, "D=out; rm -r $D/a gone.py", None),
        (FORCE, "sudo rm gone.py", None),
        ("run `pip install pytest` first", ". venv/bin/activate && pytest", None),
        ("run `pip install pytest` first", "conda activate dev && pytest", None),
    ],
)
def test_advice_is_applied_to_the_command_that_failed(advice, line, expected):
    assert next_command(advice, line, "cannot remove 'gone.py'", CALLS) == expected


@given(st.lists(st.sampled_from(["rm", "cd", "a", "'b c'", "A=1", "&&", ";", "|", "(", ")", "\\"])))
def test_a_command_holds_nothing_but_the_advice_and_what_was_typed(words):
    command = next_command(FORCE, " ".join(words), "", [])
    assert set((command or "").split()) <= {*" ".join(words).split(), "-f", "&&"}


def test_only_the_line_for_this_project_is_given():
    by_topic = rule(
        "- When: about to use `pytest`.",
        f"- Do: in `algebra` tasks, {RUNNER}",
        f"- Do: in `shop` and `web_app` tasks, {LAUNCHER}",
    )
    assert reminder(by_topic, "pytest t/a.py", project="Web-App") == (
        f"No pytest\n- Do: {LAUNCHER}\n\n"
        "For the command that failed, that is:\n\n```bash\nuv run pytest t/a.py\n```"
    )
    elsewhere = reminder(by_topic, "pytest t/a.py", project="other")
    assert RUNNER in elsewhere and LAUNCHER in elsewhere and "```" not in elsewhere


def test_a_rule_seen_in_other_projects_gives_no_command():
    narrow = rule("- When: about to use `pytest` (seen in `algebra` tasks).", f"- Do: {RUNNER}")
    assert "\nbin/test t/a.py\n" in reminder(narrow, "pytest t/a.py", project="algebra")
    assert "```" not in reminder(narrow, "pytest t/a.py", project="shop")


def test_the_prevention_goes_and_the_scope_and_a_persons_lines_stay():
    edited = rule(
        "- When: cleaning up (seen in `shop` tasks).",
        '- Error: "cannot remove"',
        "- Do: list the files first.",
        f"- Do: if it still happens, {FORCE}",
        "- Never under data/,\n  which has no backup.",
    )
    assert reminder(edited).split("\n") == [
        "No pytest (seen in `shop` tasks)",
        f"- Do: {FORCE}",
        "- Never under data/,",
        "  which has no backup.",
    ]
