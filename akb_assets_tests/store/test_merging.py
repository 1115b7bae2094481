import pytest

from akb_assets.door import ingest
from akb_assets.store import compaction, manifest
from akb_assets.store.rawlog import RawLog
from akb_assets_tests.driving import episode

ROWS = "SELECT seq, episode_id, sha256, received_at FROM entries ORDER BY seq"


def test_a_stream_of_requests_leaves_few_files(akb, post, monkeypatch):
    monkeypatch.setattr(ingest, "MERGE_IN_A_STREAM_AT", 5)
    for number in range(23):
        post(episode(f"run-{number}"))
        assert len(list(akb.workspace.segments.iterdir())) < 5
    assert list(akb.episodes()) == [f"run-{number}" for number in range(23)]
    assert akb.json("verify")["passed"]


def test_a_build_merges_and_a_reader_finds_the_rows_that_moved(akb, post):
    post(episode("first"))
    akb.run("build")
    for number in range(ingest.MERGE_AT):
        post(episode(f"run-{number}"))
    rows = akb.ledger_rows(ROWS)
    with akb.workspace.ledger() as ledger:
        (located,) = manifest.locate(ledger, ["first"])

    assert akb.json("build")["episodes"] == len(rows)

    assert len(list(akb.workspace.segments.iterdir())) == 1
    assert akb.ledger_rows(ROWS) == rows
    assert RawLog(akb.workspace.segments).episode(located).episode_id == "first"


@pytest.mark.history_on_disk
def test_a_merge_does_not_bring_back_what_was_erased_meanwhile(akb, post, monkeypatch):
    write = compaction.write_segment

    def erase_first(*arguments):
        monkeypatch.setattr(compaction, "write_segment", write)
        akb.run("forget", "--value", "zephyrgate")
        return write(*arguments)

    post(episode("secret", request="About zephyrgate"))
    monkeypatch.setattr(ingest, "MERGE_IN_A_STREAM_AT", 2)
    monkeypatch.setattr(compaction, "write_segment", erase_first)
    post(episode("other"))
    assert list(akb.episodes()) == ["other"]
    assert akb.files_holding("zephyrgate") == []
    assert akb.json("verify")["passed"]
