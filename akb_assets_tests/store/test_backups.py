import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from akb_assets.door import ingest
from akb_assets_tests.api.serving import client_of, key_of
from akb_assets_tests.driving import Akb, episode, write_lines


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def make_newer(folder):
    with closing(sqlite3.connect(Path(folder) / "workspaces/default/ledger.sqlite")) as ledger:
        ledger.execute("PRAGMA user_version = 999")


def test_a_restored_workdir_has_the_same_workspaces_keys_and_knowledge(built, tmp_path):
    built.run("ingest", write_lines("own.jsonl", [episode("own")]), "--workspace", "team")
    key = key_of(built, "developer")
    built.run("backup", "backup")
    backup, other = contents("backup"), Akb(tmp_path / "other")

    other.run("restore", "backup")

    assert other.episodes() == built.episodes()
    assert other.items("cells") == built.items("cells")
    assert list(other.episodes("--workspace", "team")) == ["own"]
    with client_of(other) as http:
        assert [http.get("/v1/cells", headers=h).status_code for h in ({}, key)] == [401, 200]
    assert contents("backup") == backup
    assert Path("backup").stat().st_mode & 0o077 == other.workdir.stat().st_mode & 0o077 == 0


def test_a_backup_beside_requests_and_merges_holds_all_that_was_acknowledged(
    akb, post, tmp_path, monkeypatch
):
    monkeypatch.setattr(ingest, "MERGE_IN_A_STREAM_AT", 3)
    acknowledged, numbers, stop = [], count(), threading.Event()

    def send():
        post(episode(name := f"run-{next(numbers)}"))
        acknowledged.append(name)

    def stream():
        while not stop.is_set():
            send()

    send()
    with ThreadPoolExecutor(1) as pool:
        sender = pool.submit(stream)
        try:
            for name in "abcd":
                before, copy = list(acknowledged), Akb(tmp_path / f"copy-{name}")
                akb.run("backup", name)
                copy.run("restore", name, "--no-build")
                assert list(copy.episodes())[: len(before)] == before
        finally:
            stop.set()
        sender.result()


@pytest.mark.history_on_disk
def test_restoring_under_a_server_needs_force_and_undoes_no_erasure_or_revocation(akb, post):
    post(episode("kept"), episode("erased", request="About zephyrgate"))
    key, leaked = key_of(akb, "developer"), key_of(akb, "developer")
    akb.run("backup", "backup")
    akb.run("keys", "revoke", leaked["X-API-Key"])
    akb.run("forget", "erased")
    post(episode("later"))
    with client_of(akb, key) as http, akb.workspace.ledger() as connected:
        assert "--force" in akb.run("restore", "backup", exit_code=1).stderr
        assert list(akb.episodes()) == ["kept", "later"]

        akb.run("restore", "backup", "--force")

        assert connected.column("SELECT episode_id FROM entries") == ["kept"]
        assert http.get("/v1/portal/knowledge").json()["report"]["episodes"] == 1
        assert http.get("/v1/cells", headers=leaked).status_code == 401
    assert akb.files_holding("zephyrgate") == []


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda: Path("backup/backup.json").unlink(), "not a whole backup"),
        (lambda: next(Path("backup").rglob("*.parquet")).write_text("x"), "damaged"),
        (lambda: next(Path("backup").rglob("*.sqlite")).write_text("x" * 5000), "damaged"),
        (lambda: next(Path("backup").rglob("*.sqlite")).write_text(""), "damaged"),
        (lambda: make_newer("backup"), "newer"),
    ],
)
def test_a_bad_backup_replaces_nothing(akb, post, spoil, words):
    post(episode("a"))
    akb.run("backup", "backup")
    akb.run("backup", "backup", exit_code=2)
    post(episode("b"))
    spoil()
    assert words in akb.run("restore", "backup", "--force", exit_code=1).stderr
    assert list(akb.episodes()) == ["a", "b"]


@pytest.mark.parametrize(
    "words",
    ["build", "ingest a.jsonl", "cells", "verify", "forget a", "backup b", "restore old --force"],
)
def test_a_newer_workdir_is_refused_unchanged(akb, words):
    akb.run("ingest", write_lines("a.jsonl", [episode("a")]))
    akb.run("backup", "old")
    make_newer(akb.workdir)
    Path("akb.toml").write_text("min_support = 4")
    before = contents(akb.workdir)
    assert "Upgrade AKB" in akb.run(*words.split(), exit_code=1).stderr
    assert contents(akb.workdir) == before
