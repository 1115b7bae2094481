"""What is served as builds come and go."""

import os
import shutil
import time

import psutil
import pytest

from akb_assets.store.snapshots import Snapshot
from akb_assets_tests.api.calls import FAILING
from akb_assets_tests.api.serving import client_of, lines
from akb_assets_tests.driving import episode, step

TRACES = "/v1/portal/traces"


@pytest.fixture
def new_user(built):
    """The built workspace is the sample, and the default one is empty."""
    shutil.move(built.workspace.root, built.workspace.root.with_name("sample"))
    return built


def test_etags_follow_the_persona(built):
    client = client_of(built)
    assert client.head("/v1/cells").status_code == 200 and client.get("/v1/cells").json()["items"]
    tag = {"If-None-Match": client.get("/v1/cells").headers["ETag"]}
    assert client.get("/v1/cells", headers=tag).status_code == 304
    assert client.get("/v1/cells", headers=tag | {"X-Persona": "user"}).status_code == 200


@pytest.mark.parametrize("default_exists", [False, True])
def test_the_sample_goes_when_a_trace_arrives(new_user, default_exists):
    if default_exists:
        new_user.settings.workspace_to_build()
    reader, writer = client_of(new_user), client_of(new_user)
    assert reader.get("/v1/portal/me").json()["is_sample"]
    assert reader.get("/v1/cells").json()["total"]
    assert writer.post("/v1/episodes", json=FAILING, headers={"X-Workspace": "sample"}).is_error
    assert writer.post("/v1/episodes", json=FAILING).status_code == 200
    assert reader.get("/v1/cells").json() == {"items": [], "total": 0}
    assert not reader.get("/v1/portal/me").json()["is_sample"]
    assert [card["episode_id"] for card in reader.get(TRACES).json()["items"]] == ["new-run"]
    assert "new-run" not in new_user.episodes("--workspace", "sample")


def test_a_withdrawn_snapshot_is_neither_served_nor_kept_open(built, held):
    folder = str(built.workspace.snapshots)

    def is_open():
        return any(
            file.path.startswith(folder) for file in psutil.Process(os.getpid()).open_files()
        )

    with client_of(built) as client:
        asked = ("/v1/cells", f"{TRACES}?q=test", "/v1/search?q=test")
        assert all(client.get(path).json()["total"] for path in asked)
        assert client.post("/v1/diagnose", json={"error": held["error"]}).json()["total"]
        assert client.get("/v1/cells/none").status_code == 404 and is_open()
        shutil.rmtree(folder)
        deadline = time.monotonic() + 20
        while is_open() and time.monotonic() < deadline:
            time.sleep(0.1)
        assert not is_open()
        assert not any(client.get(path).json()["total"] for path in asked)
        assert not client.post("/v1/diagnose", json={"error": held["error"]}).json()["total"]


def test_a_lost_ledger_is_not_replaced_by_a_blank_one(built):
    workspace = built.workspace
    workspace.ledger_path.write_bytes(b"")
    for path in ("/v1/skills", "/v1/documents", "/v1/jobs", "/v1/datasets", TRACES):
        assert "akb restore" in client_of(built).get(path).json()["detail"], path
    assert workspace.has_lost_ledger()


def test_filters_agree_with_the_export(built, held):
    client, episodes = client_of(built), built.episodes()

    def found(**query):
        page = client.get(TRACES, params=query | {"limit": 1000}).json()
        assert page["total"] == len(page["items"])
        return {card["episode_id"] for card in page["items"]}

    def those(test):
        return {name for name, each in episodes.items() if test(each)}

    model = client.get("/v1/portal/trace-filters").json()["models"][0]["value"]
    assert found(model=model, outcome="failure") == those(
        lambda each: (each.get("model"), each["outcome"]) == (model, "failure")
    )
    snapshot = Snapshot.current(built.workspace)
    assert len(found(mode=held["mode_id"])) == snapshot.mode(held["mode_id"]).support
    assert (
        len(found(cell=held["cell_id"].replace("|", "__")))
        == snapshot.cell(held["cell_id"]).episodes
    )
    for text in (
        "COMMAND not found",
        "no such file or directory: '",
        'File "',
        "(.*",
        "tool_call_id",
    ):
        wanted = those(lambda e, t=text: any(t.lower() in n["content"].lower() for n in e["turns"]))
        assert found(q=text) == wanted, text
    assert found(q="command not found")


def test_pages_cover_built_and_waiting_episodes_once(built):
    client, total = client_of(built), len(built.episodes()) + 3
    client.post("/v1/episodes", content=lines(*(episode(f"late/{n}") for n in range(3))))
    cuts = [(0, 2), (2, 5), (7, 1000)]
    pages = [client.get(TRACES, params={"offset": at, "limit": n}).json() for at, n in cuts]
    ids = [card["episode_id"] for page in pages for card in page["items"]]
    assert ids[:3] == ["late/2", "late/1", "late/0"] and len(ids) == len(set(ids)) == total
    assert {(page["total"], page["not_built"]) for page in pages} == {(total, 3)}


def test_a_long_trace_comes_in_pages(akb):
    client = client_of(akb)
    steps = (step("bash", f"cat part-{n}.txt") for n in range(2500))
    client.post("/v1/episodes", json=episode("team/long run", *steps))
    trace = client.get(f"{TRACES}/team%2Flong run?offset=4999&q=PART-2499.").json()
    assert [turn["turn"] for turn in trace["turns"]] == [4999, 5000, 5001]
    assert (trace["total_turns"], trace["matching_turns"]) == (5002, [4999])


def test_evidence_opens_at_a_marked_turn(built, held):
    client = client_of(built)
    evidence = client.get(f"/v1/portal/failure-modes/{held['mode_id']}").json()["evidence"][0]
    marks = client.get(f"{TRACES}/{evidence['episode_id']}").json()["findings"]
    assert (evidence["turn"], held["mode_id"]) in [(m["turn"], m["mode_id"]) for m in marks]


def test_a_new_scrub_rule_covers_stored_traces(akb):
    client_of(akb).post("/v1/episodes", json=episode("e", request="about ticket ZX-4471"))
    later = client_of(akb, scrub={"patterns": {"ticket": r"ZX-\d+"}})
    assert "about ticket <TICKET_" in later.get(f"{TRACES}/e").text


def test_diagnosis_agrees_with_the_command_line(built, held, tmp_path):
    client, episodes = client_of(built), built.episodes()
    for _ in range(2):
        by_error = client.post("/v1/diagnose", json={"error": held["error"]}).json()["items"]
        assert by_error == built.items("diagnose", "--error", held["error"]) != []
    run = episodes[held["episode_id"]] | {"episode_id": "again"}
    (path := tmp_path / "run.jsonl").write_bytes(lines(run))
    assert client.post("/v1/diagnose", json=run).json()["items"] == built.items("diagnose", path)
    assert built.episodes() == episodes


def test_a_user_is_not_told_other_runs_values(built):
    client = client_of(built, {})
    runs = [each for each in built.episodes().values() if each["outcome"] == "failure"]
    told = {
        persona: client.post(
            "/v1/diagnose", content=lines(*runs), headers={"X-Persona": persona}
        ).text
        for persona in ("user", "manager")
    }
    assert told["user"] == told["manager"]
    assert "did not give `" not in told["user"] and "does not mention `" not in told["user"]


def test_overview_is_the_managers_account(built):
    client = client_of(built, {"X-Persona": "manager"})
    overview = client.get("/v1/portal/overview").json()
    totals, runs = overview["totals"], overview["runs"]
    assert totals == client.get("/v1/economics").json()["totals"]
    assert 0 < totals["waste"]["tokens"] + totals["silent"]["tokens"] <= totals["spend"]["tokens"]
    assert runs["succeeded"] + runs["failed"] + runs["unknown"] == overview["report"]["episodes"]
