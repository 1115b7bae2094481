"""Causes that no one line gives away: they take the whole output, or the episode around it."""

from akb_assets.failures.catalogue.entry import Known

CAUSES = (
    Known(
        "invented_module",
        "",
        "no module named <a name from the agent's own script>",
        "The agent's script names a module that does not exist",
        "The script refers to a module by name, in a setting or a string, and no module of that "
        "name was ever created where it could be imported",
        "Naming a made-up module in a script's configuration",
        "scripts",
    ),
    Known(
        "one_by_one",
        "",
        "another package is missing after one was installed",
        "Dependencies turn out to be missing one after another",
        "The interpreter has none of the project's dependencies, so each package that the agent "
        "installs only uncovers the next",
        "Installing missing packages one at a time, in place of using the project's own "
        "environment or installing all its requirements",
        "environment",
        is_setup=True,
    ),
    Known(
        "own_package",
        "",
        "no module named <the project's own package>",
        "The project's own package cannot be imported",
        "The package lies in the repository, but it is neither installed nor on the interpreter's "
        "path",
        "Importing the project before it is installed or on the path",
        "environment",
        is_setup=True,
    ),
    Known(
        "lint_fails",
        "",
        "{value} reports problems",
        "`{value}` finds fault with the agent's code",
        "The code that the agent wrote breaks rules that `{value}` enforces in this project",
        "Writing code without regard to the project's `{value}` rules",
        "tests",
    ),
    Known(
        "code_lacks_file",
        "",
        "no such file or directory <opened by running code>",
        "Running code opens a file that is not there",
        "The command itself was in order: the code that it ran asked for a file or a program that "
        "does not exist",
        "Running code before the files that it needs are in place",
        "scripts",
    ),
    Known(
        "commit_hook",
        "",
        "the commit hook {value} fails",
        "The `{value}` hook turns a commit down",
        "The project runs `{value}` before each commit, and it found fault with the staged files "
        "or changed them",
        "Committing before running `{value}`",
        "git",
        family_name="A hook turns a commit down",
    ),
    Known(
        "wrong_test_name",
        "",
        "no module named <the test target>",
        "The test runner is given a target that does not exist",
        "The name passed to the runner is not one of the project's test modules",
        "Guessing a test module's name from the source module's",
        "tests",
        is_setup=True,
    ),
    Known(
        "inline_syntax",
        "",
        "SyntaxError in inline code",
        "Code passed on the command line does not parse",
        "Code given to an interpreter inline was broken by the shell's quoting, or put a block "
        "statement on one line",
        "Passing code of several statements, or with nested quotes, inline",
        "scripts",
    ),
    Known(
        "tests_fail",
        "",
        "assertions fail",
        "The agent's change fails the tests' assertions",
        "The tests ran to the end, and the code's results differ from those that they assert",
        "Changing behaviour without reading the tests that pin it",
        "tests",
    ),
    Known(
        "still_reproduces",
        "",
        "the reproduction still fails after the edit",
        "A fix does not cure the reproduced bug",
        "The agent changed the code, and its own reproduction then failed just as before",
        "Editing before finding where the reproduced failure arises",
        "tests",
    ),
)
