"""Logs that grow, fork, and reveal names late."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from akb_assets_tests.driving import Akb, write_lines


def line(session, number, kind, content, minute=0):
    message = {"role": kind, "content": content}
    if kind == "assistant":
        message |= {"id": f"m{number}", "usage": {"input_tokens": 100, "output_tokens": 10}}
    return {
        "type": kind,
        "sessionId": session,
        "uuid": f"u{number}",
        "timestamp": f"2026-09-21T09:{minute:02}:{number % 60:02}Z",
        "message": message,
    }


def exchange(session, number, output="ok", minute=0):
    call = {"type": "tool_use", "id": f"c{number}", "name": "Bash", "input": {"command": "ls"}}
    result = {"type": "tool_result", "tool_use_id": f"c{number}", "content": output}
    return [
        line(session, number, "assistant", [{"type": "text", "text": f"Step {number}."}], minute),
        line(session, number, "assistant", [call], minute) | {"uuid": f"u{number}b"},
        line(session, number + 1, "user", [result], minute),
    ]


def session(name, exchanges, request="List the files"):
    steps = (each for n in range(exchanges) for each in exchange(name, 2 * n + 1))
    return [line(name, 0, "user", request), *steps]


@settings(max_examples=15)
@given(st.lists(st.integers(1, 13), min_size=1, max_size=4))
def test_a_log_read_at_any_points_ends_as_if_read_once(cuts):
    lines = session("s", 4)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        stepwise, at_once = Akb(folder / "stepwise"), Akb(folder / "once")
        for cut in [*cuts, len(lines)]:
            report = stepwise.json("ingest", write_lines(folder / "log.jsonl", lines[:cut]))
            assert report["problems"] == []
        at_once.run("ingest", folder / "log.jsonl")
        assert stepwise.episodes() == at_once.episodes()


def test_an_extension_stores_only_what_is_new_and_a_half_line_waits(akb, tmp_path):
    lines, log = session("s", 6), tmp_path / "log.jsonl"
    write_lines(log, lines[:16]).write_text(log.read_text() + json.dumps(lines[16])[:50])
    first = akb.json("ingest", log, "--strict")

    second = akb.json("ingest", write_lines(log, lines))

    assert [each["line"] for each in first["waiting"]] == [17]
    assert second["episodes"]["extended"] == 1
    assert akb.ledger_rows("SELECT part, from_turn FROM entries") == [(0, 0), (1, 9)]


def test_a_log_that_tells_another_story_is_rejected(akb, tmp_path):
    akb.run("ingest", write_lines(tmp_path / "one.jsonl", session("s", 2)))
    other = write_lines(tmp_path / "two.jsonl", session("s", 3, request="Delete the files"))
    assert akb.json("ingest", other, exit_code=1)["episodes"]["rejected"] == 1
    assert len(akb.episodes()["s"]["turns"]) == 5


def test_shared_history_counts_once_whichever_arrives_first(akb, tmp_path):
    fork = [each | {"sessionId": "b"} for each in session("a", 3)] + exchange("b", 41, minute=5)
    akb.run("ingest", write_lines(tmp_path / "fork.jsonl", fork))
    assert akb.episodes()["b"]["usage"]["output_tokens"] == 40

    akb.run("build", write_lines(tmp_path / "first.jsonl", session("a", 3)))

    usage = {name: each["usage"]["output_tokens"] for name, each in akb.episodes().items()}
    assert usage == {"a": 30, "b": 10}
    assert sum(cell["tokens"] for cell in akb.items("cells")) == 440


def test_a_name_learned_late_leaves_the_earlier_text_too(akb, tmp_path):
    lines = session("s", 1, request="look up quillfeather please")
    akb.run("ingest", write_lines(tmp_path / "log.jsonl", lines))
    assert akb.files_holding("quillfeather")
    lines += exchange("s", 3, '{"first_name": "Oona", "last_name": "Quillfeather"}')

    report = akb.json("ingest", write_lines(tmp_path / "log.jsonl", lines))

    assert (report["episodes"]["extended"], report["rescrubbed"]) == (1, 1)
    assert akb.files_holding("quillfeather") == []


@pytest.mark.history_on_disk
def test_new_rules_reach_old_text_and_cause_no_conflict(akb, tmp_path):
    lines = session("s-EMP-123456", 1, request="Badge EMP-123456 is locked")
    akb.run("build", write_lines(tmp_path / "log.jsonl", lines))
    (tmp_path / "akb.toml").write_text("[scrub.patterns]\nbadge = 'EMP-\\d{6}'\n")

    report = akb.json(
        "ingest", write_lines(tmp_path / "log.jsonl", lines + exchange("s-EMP-123456", 3))
    )

    assert (report["rescrubbed"], report["episodes"]["extended"], report["problems"]) == (1, 1, [])
    assert akb.files_holding("EMP-123456") == []
    assert len(akb.episodes()) == 1


def test_a_workdir_keeps_its_rules_when_run_from_elsewhere(akb, tmp_path, monkeypatch):
    (tmp_path / "akb.toml").write_text("[scrub]\nnames = ['Quillfeather']\n")
    akb.run("ingest", write_lines(tmp_path / "one.jsonl", session("a", 1)))
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")

    akb.run("ingest", write_lines(tmp_path / "two.jsonl", session("b", 1, "cd quillfeather")))

    assert akb.files_holding("quillfeather") == []
