"""Damaged stores: what `akb verify` says of them, and how the next run goes on."""

import random
import shutil
import sqlite3
from contextlib import closing

import duckdb
import pytest

from akb_assets.store import segments
from akb_assets.store.verifying import verify
from akb_assets_tests.api.serving import client_of
from akb_assets_tests.driving import episode, write_lines


def runs(*names):
    return [episode(name, request=f"Please mend {name}") for name in names]


def damage_in(akb):
    found = akb.json("verify", exit_code=1)["damage"]
    return [(each["store"], each["episodes"]) for each in found]


def change_ledger(akb, sql):
    with closing(sqlite3.connect(akb.workdir / "workspaces/default/ledger.sqlite")) as db, db:
        db.execute(sql)


@pytest.fixture
def segment(akb, tmp_path, monkeypatch):
    """Holds a, b and c, each in a row group of its own. Another holds d."""
    monkeypatch.setattr(segments, "ROW_GROUP_BYTES", 1)
    akb.run("ingest", write_lines(tmp_path / "abc.jsonl", runs("a", "b", "c")))
    akb.run("ingest", write_lines(tmp_path / "d.jsonl", runs("d")))
    return min(akb.workspace.segments.iterdir())


def test_any_damaged_byte_is_found_and_costs_exactly_the_episodes_named(akb, segment, flip):
    whole, pristine = akb.episodes(), shutil.copytree(akb.workdir, "pristine")
    assert akb.json("verify")["rows"] == 4
    costs = set()
    for at in random.Random(1).sample(range(segment.stat().st_size), 25):
        flip(segment, at)
        (damage,) = verify(akb.workspace).damage
        assert damage.name == segment.name
        akb.run("ingest", "d.jsonl")
        assert akb.episodes() == {k: v for k, v in whole.items() if k not in damage.episodes}
        costs.add(len(damage.episodes))
        shutil.rmtree(akb.workdir)
        shutil.copytree(pristine, akb.workdir)
    assert {0, 1, 3} <= costs


@pytest.mark.parametrize("source", ["file", "backup", "the segment itself"])
def test_set_aside_episodes_come_back(akb, segment, source):
    whole, data = akb.episodes(), segment.read_bytes()
    akb.run("backup", "backup")
    segment.unlink()
    assert damage_in(akb) == [("segment", ["a", "b", "c"])]
    assert "akb verify" in akb.run("export", "episodes", exit_code=1).stderr
    (problem,) = akb.json("ingest", "d.jsonl")["problems"]
    assert "a, b, c" in problem["reason"]
    assert damage_in(akb) == [("set_aside", ["a", "b", "c"])]

    if source == "file":
        akb.run("ingest", "abc.jsonl")
    elif source == "backup":
        assert akb.json("restore", "backup", "--damaged", "--no-build")["restored"] == 3
    else:
        segment.write_bytes(data)
        akb.run("ingest", "d.jsonl")

    assert akb.episodes() == whole
    assert akb.json("verify")["passed"]
    assert not segment.exists()


def test_a_build_reads_watched_folders_again_and_goes_on_without_the_rest(akb, post, tmp_path):
    akb.run("build", write_lines(tmp_path / "logs/a.jsonl", runs("a", "b")).parent)
    post(*runs("live"))
    for path in akb.workspace.segments.iterdir():
        path.write_bytes(b"garbage")
    assert akb.json("build")["episodes"] == 2
    assert damage_in(akb) == [("set_aside", ["live"])]


@pytest.mark.history_on_disk
def test_a_set_aside_id_is_still_held_and_can_be_forgotten(akb, segment, post, flip):
    flip(segment, 40)
    akb.run("ingest", "d.jsonl")
    assert post(episode("a", request="Something else")).episodes.rejected == 1
    assert akb.items("forget", "a") == ["a"]
    assert akb.json("verify")["passed"]
    assert akb.files_holding("mend a") == []
    assert sorted(akb.episodes()) == ["b", "c", "d"]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("UPDATE entries SET sha256 = x'00' WHERE episode_id = 'b'", ("segment", ["b"])),
        ("DELETE FROM entries WHERE episode_id = 'b'", ("segment", [])),
        ("DELETE FROM segments WHERE id = (SELECT max(id) FROM segments)", ("ledger", ["d"])),
        ("UPDATE entries SET part = 1 WHERE episode_id = 'c'", ("ledger", ["c"])),
        ("UPDATE documents SET text = 'Refunds are forbidden.'", ("document", [])),
    ],
)
def test_the_ledger_is_checked_against_what_it_lists(akb, segment, tmp_path, sql, expected):
    (policy := tmp_path / "policy.md").write_text("Refunds need approval.")
    akb.run("docs", "add", policy, "--no-build")
    change_ledger(akb, sql)
    assert damage_in(akb) == [expected]


@pytest.mark.parametrize("how", ["deleted", "emptied", "header", "page"])
def test_a_damaged_ledger_is_named_costs_no_segment_and_is_restored(akb, segment, flip, how):
    whole, ledger = akb.episodes(), akb.workspace.ledger_path
    ((page,),) = akb.ledger_rows("SELECT rootpage FROM sqlite_schema WHERE name = 'entries'")
    akb.run("backup", "backup")
    if how in ("deleted", "emptied"):
        ledger.unlink() if how == "deleted" else ledger.write_bytes(b"")
    else:
        flip(ledger, 0 if how == "header" else (page - 1) * 4096)

    assert damage_in(akb) == [("ledger", [])]
    akb.run("ingest", write_lines("e.jsonl", runs("e")), exit_code=1)
    assert segment.exists()
    akb.run("restore", "backup", "--force", "--no-build")
    assert akb.episodes() == whole


def test_damage_inside_the_snapshot_and_the_warehouse_heals(built, flip):
    workspace, before = built.workspace, built.items("cells")
    with duckdb.connect(workspace.warehouse) as warehouse:
        sql = """SELECT max(block_id * block_size)
            FROM pragma_storage_info('steps'), pragma_database_size()"""
        ((offset,),) = warehouse.execute(sql).fetchall()
    with client_of(built) as http:
        served = http.get("/v1/cells").json()
        flip(workspace.warehouse, 3 * 4096 + offset + 100)
        flip(next(workspace.snapshots.glob("*.duckdb")))
        assert damage_in(built) == [("warehouse", []), ("snapshot", [])]
        assert http.get("/v1/cells").json() == served
        built.run("build")
        assert http.get("/v1/cells").json() == served
    assert built.items("cells") == before
    assert built.json("verify")["passed"]
    assert len(list(workspace.snapshots.glob("*.duckdb"))) == 1


def test_a_warehouse_from_another_state_of_the_ledger_is_not_used(akb, post):
    post(*runs("a"))
    older = shutil.copy(akb.workspace.ledger_path, "older.sqlite")
    post(episode("b", project="shop"))
    akb.run("build")
    shutil.copy(older, akb.workspace.ledger_path)
    post(episode("b", project="bank"))
    akb.run("build")
    topics = {cell["cell_id"].rpartition("|")[2] for cell in akb.items("cells")}
    assert "bank" in topics and "shop" not in topics
