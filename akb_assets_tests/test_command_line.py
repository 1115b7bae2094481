"""What the command line tells someone who is new to it."""

from importlib.metadata import version

from typer.testing import CliRunner

from akb_assets.cli import app
from akb_assets_tests.driving import episode, write_lines


def test_the_version_is_shown():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"akb {version('akb')}\n"


def test_in_the_wrong_place_an_error_says_where_it_looked(akb, tmp_path):
    for words in (["failures"], ["forget", "run-1"], ["proposals", "approve", "abc"]):
        assert f"{akb.workdir} holds no data" in akb.run(*words, exit_code=1).stderr

    akb.run("ingest", write_lines(tmp_path / "runs.jsonl", [episode("run-1")]))

    assert "are: default." in akb.run("failures", "--workspace", "defualt", exit_code=1).stderr
    assert str(akb.workdir) not in akb.run("failures", exit_code=1).stderr
    assert "id 2 of those given" in akb.run("forget", "run-1", "run-2", exit_code=1).stderr


def test_what_is_no_trace_is_pointed_to_its_own_command(akb, tmp_path):
    (tmp_path / "results.csv").write_text("task_id,outcome\na,pass\n")
    said = akb.run("ingest", "results.csv", exit_code=1).stderr
    assert "--outcomes" in said
    assert "akb docs add" in said


def test_adding_documents_says_what_was_published(akb, tmp_path):
    (tmp_path / "kiln.md").write_text("# Kiln\n\nYou must let the kiln cool before opening it.")
    assert "Published 1 document, 1 rule" in akb.run("docs", "add", "kiln.md").stderr


def test_an_export_names_the_drafts_that_an_earlier_one_left(built):
    approved, *others = built.items("skills", "list")
    assert "not approved:" not in built.run("skills", "export", "out", "--drafts").stderr
    built.run("proposals", "approve", approved["pending_proposal"])

    again = built.run("skills", "export", "out")

    assert "out is up to date." in again.stdout
    assert f"not approved: {', '.join(each['name'] for each in others)}." in again.stderr
    assert "not approved:" not in built.run("skills", "export", "fresh").stderr
