"""The real graph, on real DuckDB files."""

import json
import random

import dagster as dg
import duckdb
import pytest

from akb_assets.build import Build
from akb_assets.dagster_home import dagster_home
from akb_assets.definitions import defs
from akb_assets.defs.automation import new_traces, nightly_build
from akb_assets.episodes import scrubbed
from akb_assets.sample.generator import generate
from akb_assets.store.rawlog import exported
from akb_assets.store.snapshots import pointer_of
from akb_assets_tests.driving import Akb, episode, step, write_lines


def knowledge(akb):
    return akb.items("cells"), akb.items("failures")


def without_versions(akb):
    cells, modes = knowledge(akb)
    return [cell | {"version": 0} for cell in cells], modes


def test_the_sample_is_shown_only_while_the_default_workspace_is_empty(akb, tmp_path):
    report = akb.json("build")
    assert (report["workspace"], report["episodes"]) == ("sample", 100)
    assert all(check["passed"] for check in report["checks"])
    assert [check["name"][:4] for check in akb.items("eval")] == ["M1.1", "M1.2", "M1.3", "M1.4"]
    assert report == json.loads(akb.workspace.build_report.read_text())

    assert akb.json("build", write_lines(tmp_path / "own.jsonl", [episode("a")]))["episodes"] == 1

    assert [cell["episodes"] for cell in akb.items("cells")] == [1]
    assert all("not enough data" in c["note"] for c in akb.items("eval") if not c["passed"])


@pytest.mark.parametrize("damage", ["nothing", "deleted", "garbled"])
@pytest.mark.history_on_disk
def test_building_again_gives_the_same_knowledge_and_no_new_version(built, damage):
    before = knowledge(built)
    for path in list(built.workdir.rglob("*.duckdb")) if damage != "nothing" else ():
        path.unlink() if damage == "deleted" else path.write_bytes(b"garbage" * 2000)
    built.run("build")
    assert knowledge(built) == before


def test_a_build_with_nothing_new_stands_until_something_changes(built, monkeypatch):
    def stands(*options):
        before = pointer_of(built.workspace)
        assert built.json("build", *options)["episodes"] == 100
        return pointer_of(built.workspace) == before

    assert [stands(), stands(), stands("--force"), stands()] == [False, True, False, True]
    monkeypatch.setenv("AKB_MIN_SUPPORT", "5")
    assert not stands()


def test_order_batching_and_workers_change_nothing(akb, tmp_path, monkeypatch):
    records = [json.loads(exported(each)) for each, _ in generate(120, seed=3, brief=True)]
    akb.run("build", write_lines(tmp_path / "all.jsonl", records))
    other = Akb(tmp_path / "other")
    other.settings.open_workspace()
    with other.workspace.ledger() as ledger, akb.workspace.ledger() as original:
        ledger.execute("UPDATE meta SET value = ? WHERE name = 'secret'", original.secret)
    random.Random(1).shuffle(records)
    monkeypatch.setattr(scrubbed, "BYTES_WORTH_WORKERS", 0)
    monkeypatch.setattr(scrubbed, "MAX_LOT_EPISODES", 10)

    other.run("build", write_lines(tmp_path / "some.jsonl", records[:50]))
    other.run("build", write_lines(tmp_path / "rest.jsonl", records[50:]))

    assert without_versions(other) == without_versions(akb)


def test_a_rollback_holds_until_the_cells_episodes_change(akb, tmp_path):
    cell = "reader|deep_loop_read|shop"

    def add(name):
        run = episode(name, step("bash", "ls"), project="shop")
        akb.run("build", write_lines(tmp_path / name, [run]))
        return akb.json("cells", cell.replace("|", "__"))

    assert [add(name)["version"] for name in "ab"] == [1, 2]
    akb.run("cells", "rollback", cell, 9, exit_code=1)
    akb.run("cells", "rollback", cell, 1)
    assert [(each["version"], each["episodes"]) for each in akb.items("cells")] == [(3, 1)]
    assert [add("c")[field] for field in ("version", "episodes")] == [4, 3]
    assert akb.json("cells", cell, "--version", 2)["episodes"] == 2


@pytest.mark.parametrize(
    ("tampering", "check"),
    [
        ("UPDATE findings SET message = 'mail ana@example.org'", "nothing left to scrub"),
        ("INSERT INTO scrubbed_episodes FROM scrubbed_episodes LIMIT 1", "counts reconcile"),
    ],
)
def test_a_blocking_check_leaves_the_last_snapshot_in_place(built, tampering, check):
    before = pointer_of(built.workspace)
    with duckdb.connect(built.workspace.warehouse) as warehouse:
        warehouse.execute(tampering)

    result = built.run("build", exit_code=1)

    assert check in result.stderr and "ana@" not in result.output
    assert pointer_of(built.workspace) == before


def test_a_stage_that_raises_ends_the_build_with_its_own_error(built, monkeypatch):
    monkeypatch.setattr(Build, "cells", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        built.run("build", "--force")


@pytest.mark.history_on_disk
def test_the_ui_job_shares_the_history_and_describes_its_tables(built, monkeypatch):
    monkeypatch.setenv("AKB_WORKDIR", str(built.workdir))
    with dg.DagsterInstance.from_config(str(dagster_home(built.workdir))) as instance:
        result = defs.resolve_implicit_global_asset_job_def().execute_in_process(instance=instance)
        assert instance.get_runs_count() == 2
    metadata = result.asset_materializations_for_node("scrubbed_episodes")[0].metadata
    assert (metadata["dagster/row_count"].value, metadata["analysed"].value) == (100, 0)
    assert "outcome" in [column.name for column in metadata["dagster/column_schema"].schema.columns]
    checks = {check.check_name for check in result.get_asset_check_evaluations()}
    assert {"M1_1_attribution", "M1_4_exemplar_fidelity", "counts_reconcile"} <= checks
    assert all(spec.description for spec in defs.resolve_all_asset_specs())


def test_the_sensor_asks_once_for_each_piece_of_news(akb, tmp_path, monkeypatch):
    monkeypatch.setenv("AKB_WORKDIR", str(akb.workdir))
    cursor = None

    def requests():
        nonlocal cursor
        result = new_traces(dg.build_sensor_context(cursor=cursor))
        cursor = result.cursor
        return len(result.run_requests)

    akb.run("build", write_lines(tmp_path / "logs" / "a.jsonl", [episode("a")]).parent)
    assert requests() == 0
    write_lines(tmp_path / "logs" / "b.jsonl", [episode("b")])
    assert [requests(), requests()] == [1, 0]
    assert akb.json("build")["episodes"] == 2
    assert requests() == 0
    akb.run("ingest", write_lines(tmp_path / "c.jsonl", [episode("c")]))
    assert requests() == 1
    assert len(list(nightly_build(dg.build_schedule_context()))) == 1
    assert new_traces.default_status.value == nightly_build.default_status.value == "RUNNING"


def test_smoke(akb):
    assert akb.json("smoke")["passed"]
    assert not akb.workdir.exists()
