import msgspec
import pytest

from akb_assets.failures.findings import findings_in
from akb_assets.schema import Episode
from akb_assets.steps.pairing import steps_of
from akb_assets_tests.driving import episode, step

FAILED = "FAILED tests/test_cart.py::test_total - AssertionError: 3 != 4\n1 failed, 4 passed"
ABSENT = "No such file or directory"
NO_PYTEST = step("bash", "pytest tests", "bash: pytest: command not found", error=True)
READ = step("Read", {"file_path": "cart.py"}, "def total(): ...")
EDIT = step("Edit", {"file_path": "cart.py", "old_string": "a", "new_string": "b"})
PASSES = step("bash", "pytest", "5 passed")
FAILS = step("bash", "pytest", FAILED, error=True)


def found(*steps, **fields):
    run = msgspec.convert(episode("e", *steps, **fields), Episode)
    return findings_in(run, steps_of(run), run.turns[0].content)


def no_module(name):
    return f"ModuleNotFoundError: No module named '{name}'"


def says(text):
    return [{"role": "assistant", "content": "Done with that."}, {"role": "user", "content": text}]


@pytest.mark.parametrize(
    "steps",
    [
        [step("bash", "grep -rn total src", "", error=True)],
        [step("search_mail", {"query": "x"}, "ValueError: No emails found.", error=True)],
        [step("bash", "grep -r a b && grep c d", "grep: b/e.pyc: binary file matches", error=True)],
        [step("bash", "psql --version", "bash: psql: command not found", error=True)],
        [step("bash", "python -c 'import rich; print(rich)'", no_module("rich"), error=True)],
        [step("bash", "ls", "Sibling tool call errored", error=True)],
        [step("Read", {"file_path": "app.log"}, "Error: disk\nError: net\nError: other")],
        [
            step("bash", "pytest", FAILED, error=True, says="Let me reproduce it."),
            READ,
            EDIT,
            PASSES,
        ],
        [step("bash", "job status", f"{n}% done") for n in range(5)],
        [step("bash", "sleep 5 && job status", "running")] * 5,
        [READ, EDIT, PASSES, EDIT, PASSES, EDIT, PASSES][:3],
        [step("Write", {"file_path": "README.md", "content": "Hello"})],
        [
            [
                {"role": "assistant", "content": "Anything else?"},
                {"role": "user", "content": "No, bye."},
            ]
        ],
    ],
)
def test_what_is_no_failure(steps):
    assert found(*steps) == []


@pytest.mark.parametrize(
    ("steps", "attempts"),
    [
        (
            [NO_PYTEST, NO_PYTEST, step("bash", "make test", "5 passed")],
            [("repeat the call unchanged", False), ("run `make test` instead", True)],
        ),
        (
            [
                NO_PYTEST,
                step("bash", "pip install pytest"),
                step("bash", "pytest tests", "5 passed"),
            ],
            [("run `pip install <name>`, then run it again", True)],
        ),
        ([NO_PYTEST, step("bash", "pytest --version", "pytest 8")], [(None, False)]),
        ([NO_PYTEST, step("bash", "ls", "a.py"), step("bash", "git status")], [(None, False)]),
        (
            [
                step("Edit", {"file_path": "cart.py"}, "File has not been read yet.", True),
                READ,
                EDIT,
                PASSES,
            ],
            [("read the file, then edit again", True)],
        ),
        (
            [
                step("Edit", {"file_path": "pay.py"}, "File has not been read yet.", True),
                *(READ, EDIT, PASSES),
            ],
            [(None, False)],
        ),
        (
            [
                step("refund", {"order_id": 1}, "Error: order is not delivered yet", True),
                step("refund", {"order_id": 2}),
            ],
            [(None, False)],
        ),
        (
            [
                step(
                    "bash", "git push", "fatal: The current branch x has no upstream branch.", True
                ),
                step("bash", "git push --set-upstream origin x"),
            ],
            [("run `git push` again with `--set-upstream`", True)],
        ),
        (
            [
                READ,
                EDIT,
                step("bash", "pytest | tail", FAILED),
                step("bash", "npm test", "9 passed"),
            ],
            [(None, False)],
        ),
    ],
)
def test_a_recovery_counts_only_when_the_thing_that_failed_then_succeeded(steps, attempts):
    errors = [each for each in found(*steps) if each.kind == "tool_error"]
    assert [(each.attempt, each.worked) for each in errors] == attempts


@pytest.mark.parametrize(
    ("steps", "ending", "causes"),
    [
        ([READ] * 3, "Over.", {"repeats"}),
        ([READ, step("bash", "ls", "a")] * 3, "Over.", {"alternates"}),
        ([READ, EDIT, step("bash", "git commit -am x")], "Over.", {"unchecked"}),
        ([READ, EDIT], "", set()),
        ([READ, EDIT, FAILS], "Fixed: all tests pass.", {"false_success"}),
        ([READ, EDIT, FAILS], "One test still fails.", {"tests_fail"}),
        (
            [READ, [{"role": "system", "content": "Reached the maximum number of steps"}]],
            "",
            {"out_of_steps"},
        ),
        (
            [step("bash", "git reset --hard", "The user doesn't want to proceed.", True)],
            "",
            {"refused"},
        ),
        ([step("bash", "git push"), says("No, don't push to main!")], "Sorry.", {"corrected"}),
    ],
)
def test_behaviour_and_corrections(steps, ending, causes):
    assert {each.cause for each in found(*steps, ending=ending)} == causes


@pytest.mark.parametrize(
    ("command", "output", "cause"),
    [
        ("cat a.py", f"cat: a.py: {ABSENT}", "no_such_path"),
        ("touch a/b.py", f"touch: cannot touch 'a/b.py': {ABSENT}", "no_parent_folder"),
        ("echo x > a/b.py", f"bash: line 1: a/b.py: {ABSENT}", "no_parent_folder"),
        ("python a.py", f"python: can't open file 'a.py': [Errno 2] {ABSENT}", "uncreated_script"),
        ("python a.py", f"FileNotFoundError: [Errno 2] {ABSENT}: 'in.csv'", "code_lacks_file"),
        ("pytest t/a.py", "ERROR: file or directory not found: t/a.py", "wrong_test_name"),
        ("python a.py", no_module("rich"), "missing"),
        ("python a.py", no_module("rich.tabel"), "import_name"),
        ("mkdir demo && cd /srv && python a.py", no_module("demo"), "invented_module"),
        ("python a.py", "EOFError: EOF when reading a line", "needs_terminal"),
        ("git commit", "ruff....Failed\n- hook id: ruff\n- exit code: 1", "commit_hook"),
    ],
)
def test_errors_that_read_alike_are_told_apart_by_cause(command, output, cause):
    assert [each.cause for each in found(step("bash", command, output, error=True))] == [cause]


def test_failed_tests_are_shown_by_their_summary():
    output = "  1) test total\n     left: 3\n     right: 4\n\n12 tests, 1 failure\n\nSeed 7"
    [finding] = found(EDIT, step("bash", "mix test", output, error=True))
    assert (finding.cause, finding.message) == ("tests_fail", "12 tests, 1 failure")


def test_a_wasted_reply_is_charged_once():
    failing = [NO_PYTEST[0] | {"usage": {"input_tokens": 90, "output_tokens": 10}}, NO_PYTEST[1]]
    findings = found(failing, failing, failing, step("bash", "make test", "5 passed"))
    assert {each.kind for each in findings} == {"tool_error", "behaviour"}
    assert sum(each.wasted_tokens for each in findings) == 300
