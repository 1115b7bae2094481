import json
from uuid import UUID

import pytest

from akb_assets_tests.driving import episode, write_lines


def outcomes(akb):
    return {name: each["outcome"] for name, each in akb.episodes().items()}


@pytest.fixture
def traces(tmp_path):
    return write_lines(
        tmp_path / "runs.jsonl", [episode(name, task_id=f"t-{name}") for name in "ab"]
    )


@pytest.mark.parametrize(
    "table",
    [
        b"episode_id,outcome\na,success\nb,failure\n",
        b"\xef\xbb\xbfResults, week 3;\r\n\r\nTask ID;Passed\r\nt-a;TRUE\r\n;\r\nt-b;false\r\n",
        "id\tResult\nt-a\tPass\nb\tFAIL\n".encode("utf-16"),
        b"instance_id,reward\nt-a,1.0\nt-b,0\n",
        b'{"episode_id": "a", "outcome": "pass"}\n{"episode_id": "b", "outcome": 0}\n',
        b'[{"task_id": "t-a", "resolved": true}, {"task_id": "t-b", "resolved": false}]',
        b'{"resolved_ids": ["t-a"], "unresolved_ids": ["t-b", "t-z"], "error_ids": []}',
        b'{"total": 2, "instances": [{"instance_id": "t-a", "resolved": true},\n'
        b'{"instance_id": "t-b", "resolved": false}]}',
        b'{"t-a": {"resolved": true}, "t-b": {"resolved": false}}',
    ],
)
def test_tables_as_people_save_them(akb, tmp_path, traces, table):
    (tmp_path / "table").write_bytes(table)
    report = akb.json("ingest", traces, "--outcomes", tmp_path / "table", "--strict")
    assert report["outcomes"]["joined"] == 2
    assert outcomes(akb) == {"a": "success", "b": "failure"}


@pytest.mark.parametrize(("encoding", "note"), [("utf-8", "哄珐绑扣"), ("cp1252", "£5")])
def test_ids_join_whatever_else_a_table_holds(akb, tmp_path, encoding, note):
    runs = write_lines(tmp_path / "runs.jsonl", [episode("rún"), episode("b", task_id="12")])
    table = f"id,outcome,note\nrún,pass,{note}\n12.0,fail,Zoë\n"
    (tmp_path / "table").write_bytes(table.encode(encoding))
    akb.run("ingest", runs, "--outcomes", tmp_path / "table", "--strict")
    assert outcomes(akb) == {"rún": "success", "b": "failure"}


def test_outcomes_may_come_before_or_after_their_episodes(akb, tmp_path, traces):
    (tmp_path / "early.csv").write_text("episode_id,outcome\na,pass\n")
    (tmp_path / "late.csv").write_text("task_id,outcome\nt-b,fail\n")
    akb.run("ingest", "--outcomes", tmp_path / "early.csv")
    akb.run("ingest", traces)
    akb.run("ingest", "--outcomes", tmp_path / "late.csv")
    assert outcomes(akb) == {"a": "success", "b": "failure"}


def test_a_report_grades_only_the_run_that_it_is_named_with(akb, tmp_path):
    for run, verdict in (("one", "resolved_ids"), ("two", "unresolved_ids")):
        write_lines(tmp_path / run / "run.jsonl", [episode(run, task_id="t")])
        (tmp_path / f"{run}.json").write_text(json.dumps({verdict: ["t"]}))
        akb.run("ingest", tmp_path / run)
    ambiguous = akb.json("ingest", "--outcomes", tmp_path / "one.json", exit_code=1)
    assert "2 runs match" in ambiguous["problems"][0]["reason"]

    for run in ("one", "two"):
        akb.run("ingest", tmp_path / run, "--outcomes", tmp_path / f"{run}.json")

    assert outcomes(akb) == {"one": "success", "two": "failure"}


def test_doubtful_rows_are_reported_and_not_guessed(akb, tmp_path, traces):
    (tmp_path / "table.csv").write_text("id,outcome\na,pass\nb,0.5\na,fail\n")
    report = akb.json("ingest", traces, "--outcomes", tmp_path / "table.csv")
    assert [problem["line"] for problem in report["problems"]] == [3, 4]
    assert outcomes(akb) == {"a": "unknown", "b": "unknown"}


def test_a_table_without_the_columns_says_which_it_needs(akb, tmp_path, traces):
    (tmp_path / "table.csv").write_text("name,grade\na,A\n")
    result = akb.run("ingest", traces, "--outcomes", tmp_path / "table.csv", exit_code=1)
    assert "episode_id" in result.stderr


@pytest.mark.parametrize("is_early", [False, True])
def test_a_uuid_joins_in_any_spelling(akb, tmp_path, is_early):
    bare, dashed = "0a" * 16, "0b0b0b0b-0b0b-4b0b-8b0b-0b0b0b0b0b0b"
    table = tmp_path / "table.csv"
    table.write_text(f"trace_id,result\n{str(UUID(bare)).upper()},pass\n{UUID(dashed).hex},fail\n")
    runs = write_lines(tmp_path / "runs.jsonl", [episode(bare), episode(dashed)])
    steps = [(runs,), ("--outcomes", table)]
    for step in reversed(steps) if is_early else steps:
        akb.run("ingest", *step)
    assert outcomes(akb) == {bare: "success", dashed: "failure"}
