import io
import json
import shutil
from collections import defaultdict
from pathlib import Path

import pyarrow.parquet
import pytest
from fastapi.testclient import TestClient

from akb_api.app import create_app
from akb_assets.datasets import exporting
from akb_assets_tests.driving import Akb, episode, step, write_lines

CELL = "coder|multi_cycle_edit|shop"
PLACED = {"persona": "coder", "intention": "multi_cycle_edit", "topic": "shop"}
FORMATS = ("chat", "preference", "parquet")


def run(name, **fields):
    failing = step("bash", "pytest", "bash: pytest: command not found", error=True)
    fixed = step("bash", "uv run pytest", f"3 passed in {name}")
    return episode(name, failing, fixed, request=name, **PLACED | fields)


def forked(name, started_at):
    record = run(name, started_at=started_at)
    for at, turn in enumerate(record["turns"][:4]):
        turn["uid"] = f"shared-{at}"
    return record


def session(*replies):
    """A Claude Code log, which grows."""
    said = [("user", "Tidy the basket page"), *(("assistant", text) for text in replies)]
    return [
        {"type": role, "sessionId": "log", "uuid": f"u{at}", "timestamp": "2026-09-01T09:00:00Z"}
        | {"parentUuid": f"u{at - 1}" if at else None}
        | {"message": {"id": f"m{at}", "role": role, "content": [{"type": "text", "text": text}]}}
        for at, (role, text) in enumerate(said)
    ]


@pytest.fixture(scope="module")
def _shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    runs = [run(f"try{n}", task_id=f"task{n // 2}", model=f"wren-[{n % 2}m]") for n in range(8)]
    runs += [run("won", outcome="success"), run("lost", outcome="failure"), run("marmalade")]
    runs += [run("lead", task_id="task0", topic="other"), run("helper", parent_id="lead")]
    runs += [forked("first", "2026-09-01T09:00:00Z"), forked("fork", "2026-09-02T09:00:00Z")]
    paths = [
        write_lines(folder / "runs.jsonl", runs),
        write_lines(folder / "log.jsonl", session("I")),
    ]
    Akb(folder / "workdir").json("build", *paths)
    return folder / "workdir"


@pytest.fixture
def shop(_shop, tmp_path):
    return Akb(shutil.copytree(_shop, tmp_path / "shop"))


def create(akb, *words):
    return akb.json("datasets", "create", *(words or [CELL]))


def exported(akb, dataset, kind, split="all"):
    words = (dataset["dataset_id"], "--format", kind, "--split", split)
    return akb.run("datasets", "export", *words).stdout_bytes


def rows(akb, dataset):
    table = pyarrow.parquet.read_table(io.BytesIO(exported(akb, dataset, "parquet")))
    return {row["episode_id"]: row for row in table.to_pylist()}


def test_requests_that_mean_the_same_share_an_id(shop):
    first = create(shop)
    same = (CELL.replace("|", "__"), CELL, "--weight", f"{CELL}=1", "--version", f"{CELL}=1")
    assert create(shop, *same) == first
    assert create(shop, CELL, "--seed", 1)["dataset_id"] != first["dataset_id"]
    assert len(shop.items("datasets", "list")) == 2


def test_a_dataset_outlasts_new_episodes_grown_logs_and_late_outcomes(shop):
    dataset = create(shop, "--all")
    before = [exported(shop, dataset, kind) for kind in FORMATS]
    pinned = create(shop)
    write_lines("log.jsonl", session("I tidied it.", "And more."))
    Path("outcomes.csv").write_text("episode_id,outcome\ntry0,failure\n")
    assert shop.json("ingest", "log.jsonl")["episodes"]["extended"] == 1
    shop.json("ingest", "--outcomes", "outcomes.csv")
    shop.json("build", write_lines("new.jsonl", [run("new")]))
    assert [exported(shop, dataset, kind) for kind in FORMATS] == before
    assert shop.json("datasets", "show", dataset["dataset_id"]) == dataset
    later = create(shop, "--all")
    assert rows(shop, later)["try0"]["outcome"] == "failure"
    assert b"And more." in exported(shop, later, "chat")
    old = ("datasets", "create", CELL, "--version", f"{CELL}=1")
    assert shop.json(*old) == pinned
    assert "had other episodes" in shop.run(*old, "--seed", 5, exit_code=2).output


def test_tasks_sub_agents_and_forks_stay_on_one_side(shop):
    seen = defaultdict(set)
    for seed in range(6):
        held = rows(shop, create(shop, CELL, "--validation-share", 0.5, "--seed", seed))
        for group in (("try0", "try1", "helper"), ("try2", "try3"), ("first", "fork")):
            (side,) = {held[name]["split"] for name in group}
            seen[group].add(side)
    assert all(len(sides) == 2 for sides in seen.values())
    assert [each["weight"] for each in held["fork"]["messages"][1::2]] == [0, 0, 1]


@pytest.mark.parametrize(
    ("words", "episodes", "examples"),
    [
        ((), 14, 13),
        (("--outcome", "success"), 1, 1),
        (("--outcome", "failure"), 1, 1),
        (("--model", "WREN-[1m]"), 4, 4),
        (("--model", "wren-*", "--weight", f"{CELL}=3"), 8, 24),
    ],
)
def test_filters_and_weights_decide_what_is_written(shop, words, episodes, examples):
    dataset = create(shop, CELL, "--validation-share", 0, *words)
    assert dataset["episodes"] == len(rows(shop, dataset)) == episodes
    for kind, count in (("chat", "chat_examples"), ("preference", "preference_pairs")):
        assert len(exported(shop, dataset, kind).splitlines()) == dataset["train"][count]
    assert dataset["train"]["chat_examples"] == examples


def test_exemplars_weigh_as_much_as_the_episodes_they_stand_for(shop):
    held = rows(shop, create(shop, CELL, "--exemplars-only"))
    assert set(held) == {each["episode_id"] for each in shop.json("cells", CELL)["exemplars"]}
    assert sum(row["weight"] for row in held.values()) == 14


@pytest.mark.parametrize(
    ("words", "exit_code", "message"),
    [
        ((), 2, "Name the cells"),
        (("coder|x|y",), 1, "no such cell"),
        ((CELL, "--version", f"{CELL}=9"), 1, "no version 9"),
        ((CELL, "--weight", f"{CELL}=nan"), 2, "above 0"),
        ((CELL, "--weight", "other=2"), 2, "not among"),
        ((CELL, "--weight", "2"), 2, "a number"),
        ((CELL, "--model", "\udc80"), 2, "printable"),
        ((CELL, "--outcome", "won"), 2, "success, failure"),
        ((CELL, "--validation-share", 1), 2, "under 1"),
        ((CELL, "--max-tokens", 1), 1, "passes the filters"),
        ((CELL, "--mode", "none"), 1, "no failure mode"),
    ],
)
def test_a_wrong_request_is_refused_and_leaves_nothing(shop, words, exit_code, message):
    assert message in shop.run("datasets", "create", *words, exit_code=exit_code).output
    assert not shop.items("datasets", "list")


def test_new_scrub_rules_apply_at_the_exit_and_lose_no_episode(shop):
    dataset = create(shop)
    assert b"marmalade" in exported(shop, dataset, "chat")
    Path("akb.toml").write_text('[scrub.patterns]\njam = "marmalade"')
    assert "marmalade" not in repr(rows(shop, dataset))
    scrubbed = exported(shop, dataset, "chat")
    assert b"marmalade" not in scrubbed
    shop.episodes()
    record = shop.json("datasets", "show", dataset["dataset_id"])
    assert (record["episodes"], record["rewritten"], record["erased"]) == (14, 1, 0)
    assert exported(shop, dataset, "chat") == scrubbed


def test_forgotten_episodes_are_gone_and_counted(shop):
    dataset = create(shop)
    shop.json("forget", "marmalade", "--yes")
    record = shop.json("datasets", "show", dataset["dataset_id"])
    assert (record["episodes"], record["erased"]) == (13, 1)
    assert len(rows(shop, dataset)) == 13
    assert b"marmalade" not in exported(shop, dataset, "chat")
    assert b"and left out: 1." in exported(shop, dataset, "card")


def test_parquet_written_in_many_pieces_reads_the_same(shop, monkeypatch):
    whole = rows(shop, dataset := create(shop))
    monkeypatch.setattr(exporting, "ROW_GROUP_TOKENS", 500)
    assert rows(shop, dataset) == whole


def test_the_routes_give_what_the_commands_give(shop):
    app = create_app(shop.settings)
    client = TestClient(app, base_url="http://127.0.0.1", headers={"X-Persona": "developer"})
    dataset = client.post("/v1/datasets", json={"cell_ids": [CELL]}).json()
    path = f"/v1/datasets/{dataset['dataset_id']}"
    assert dataset == create(shop) == client.get(path).json()
    assert client.get("/v1/datasets").json() == {"items": [dataset], "total": 1}
    for kind in (*FORMATS, "card"):
        served = client.get(f"{path}/download", params={"format": kind, "split": "all"})
        assert served.content == exported(shop, dataset, kind)
    lines = client.get(f"{path}/download").content.splitlines()
    assert len(list(map(json.loads, lines))) == dataset["train"]["chat_examples"]
    assert client.get("/v1/datasets/none/download").status_code == 404
    misspelt = {"cell_ids": [CELL], "filters": {"outcome": ["success"]}}
    assert client.post("/v1/datasets", json=misspelt).status_code == 422
