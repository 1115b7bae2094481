import pytest
from hypothesis import given
from hypothesis import strategies as st

from akb_assets.schema import ToolCall
from akb_assets.steps.programs import shell_action
from akb_assets.steps.tools import action_of

HOME = "/home/<USER_0123456789ab>"


@pytest.mark.parametrize(
    ("line", "label", "kind", "target"),
    [
        (
            "cd /app && /usr/bin/python3.11 -m pytest tests/a.py -x",
            "python -m pytest",
            "run",
            "tests/a.py",
        ),
        ("CI=1 timeout 60 uv run pytest 2>&1 | tail -5", "uv run pytest", "run", ""),
        ("python ./bin/test core", "bin/test", "run", "core"),
        ("python3 probe.py > out.txt", "python <script>", "run", "probe.py"),
        ("bash -lc 'npm run build'", "npm run build", "run", ""),
        ("cat <<'EOF' > a.py\nrm -rf x && make\nEOF", "cat > <file>", "edit", "a.py"),
        ("sed -i 's/a|b/c;d/' src/a.py", "sed -i", "edit", "src/a.py"),
        ("sed -n 1,20p src/a.py", "sed", "read", "src/a.py"),
        ('grep -rn "a > b" src | head', "grep", "read", "src"),
        ("git -C repo log --oneline", "git log", "read", ""),
        ("git add -A && git push origin main", "git push", "change", "origin"),
        ("python -m pip install rich", "pip install", "change", "rich"),
        ("curl -X POST localhost/api", "curl", "change", "POST"),
        ("sudo -E make install", "make install", "change", ""),
        ("command -v rg", "which", "read", "rg"),
        (f"cat {HOME}/a.py", "cat", "read", f"{HOME}/a.py"),
        (f"echo x >{HOME}/a.py", "echo > <file>", "edit", f"{HOME}/a.py"),
        (f"{HOME}/venv/bin/pytest -q", "pytest", "run", ""),
        (f"{HOME}/runtests.py", "<name>/runtests.py", "run", ""),
    ],
)
def test_shell_commands(line, label, kind, target):
    action = shell_action(line)
    assert (action.label, action.kind, action.target) == (label, kind, target)


@pytest.mark.parametrize(
    ("name", "arguments", "kind"),
    [
        ("Read", {"file_path": "a.py"}, "read"),
        ("mcp__crm__searchContacts", {}, "read"),
        ("TaskOutput", {}, "read"),
        ("MultiEdit", {"file_path": "a.py"}, "edit"),
        ("create_file", {"filename": "a.txt", "content": "x"}, "edit"),
        ("str_replace_editor", {"command": "view", "path": "a.py"}, "read"),
        ("cancel_order", {"id": 1}, "change"),
        ("publish_skill", {}, "change"),
        ("run_shell_command", {"command": "make"}, "run"),
        ("TodoWrite", {}, "plan"),
        ("frobnicate", {}, "unknown"),
    ],
)
def test_named_tools(name, arguments, kind):
    assert action_of(ToolCall(name, arguments=arguments)).kind == kind


@given(
    st.lists(
        st.sampled_from(
            "python -m -c run uv bash git -C timeout ' \" << EOF \n > | && ( x.py pip -".split(" ")
        )
    )
)
def test_any_line_gets_a_label(words):
    assert shell_action(" ".join(words)).label
