import os
from functools import partial

import pytest

from akb_assets.jobs.running import work
from akb_assets_tests.api.serving import client_of
from akb_assets_tests.driving import episode

POLICY = "# Refunds\n\nRefunds above $500 must be approved by the zanzibar desk."


def test_versions_names_and_copies(akb, add, stored):
    files = {"a/index.md": POLICY, "b/index.md": "Other.", "copy.md": POLICY}
    assert add(files)["documents"]["duplicate"] == 1
    assert add(files)["documents"]["unchanged"] == 3
    assert add({"b/index.md": "Changed."})["documents"]["updated"] == 1
    copy, first, second = stored()
    assert (first["source"], first["duplicate_of"]) == ("in/a/index.md", copy["id"])
    assert (second["version"], second["text"]) == (2, "Changed.")
    assert akb.json("docs", "show", "b/index.md", "--version", 1)["text"] == "Other."
    assert "2 files" in akb.run("docs", "remove", "index.md", exit_code=2).output
    akb.run("docs", "remove", "", exit_code=1)


@pytest.mark.history_on_disk
def test_removal_leaves_no_copy_of_any_version(akb, add, tmp_path):
    add({"refunds.md": POLICY, "other.md": "Agents must greet the customer."})
    akb.run("docs", "add", tmp_path / "in")
    add({"refunds.md": POLICY.replace("500", "600")})
    assert akb.files_holding("zanzibar")
    akb.run("docs", "remove", tmp_path / "in/refunds.md")
    assert akb.files_holding("zanzibar") == []
    assert [each["source"] for each in akb.items("docs", "list")] == ["in/other.md"]


@pytest.mark.history_on_disk
def test_a_forgotten_value_stays_forgotten_and_the_hash_follows(akb, add, stored):
    add({"refunds.md": POLICY})
    [before] = stored()
    akb.run("forget", "--value", "zanzibar")
    assert add({})["documents"]["unchanged"] == 1
    [after] = stored()
    assert before["content_hash"] != after["content_hash"]
    assert after["content_hash"] == akb.items("docs", "list")[0]["content_hash"]
    assert akb.files_holding("zanzibar") == []


@pytest.mark.history_on_disk
def test_a_new_scrub_rule_makes_no_new_version(akb, add, monkeypatch):
    add({"refunds.md": POLICY})
    monkeypatch.setenv("AKB_SCRUB", '{"names": ["zanzibar"]}')
    assert add({})["documents"]["unchanged"] == 1
    assert akb.files_holding("zanzibar") == []


@pytest.mark.history_on_disk
def test_people_go_and_the_policy_stays(akb, add, stored):
    kept = "# Grace Period\n\nThe Alexa plan costs $1,500.00. Alexa is refundable for 14 days.\n"
    add({"Call with Maria Okafor.md": f"{kept}Ask Alexa Johnson at aj@corp.io."})
    assert stored()[0]["text"].startswith(kept)
    assert not any(map(akb.files_holding, ("Okafor", "Johnson", "aj@corp.io")))


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("run.jsonl", episode("run-1"), "is a trace"),
        ("run.txt", episode("run-1"), "is a trace"),
        ("tool.md", bytes(range(256)) + bytes(500), "is binary"),
        ("logo.png", b"\x89PNG", "not a type"),
        (".env", "A=1", "not a type"),
        ("memo.docx", b"PK\x03\x04", "office file"),
        ("cut.zip", b"PK\x03\x04 and no more", "damaged"),
        ("cut.pdf", b"%PDF-1.4 and no more", "damaged"),
        ("cut.json", '[{"text": "a', "not valid JSON"),
        ("figures.csv", "a,b\n1,2", "needs a column"),
        ("empty.md", "\n", "is empty"),
    ],
)
def test_a_bad_file_is_named_and_costs_only_itself(add, name, content, reason):
    report = add({name: content, "good.md": POLICY})
    [problem] = report["problems"]
    assert (problem["path"], report["documents"]["added"]) == (f"in/{name}", 1)
    assert reason in problem["reason"]


def test_nothing_usable_fails(add):
    assert add({"logo.png": b"\x89PNG"}, exit_code=1)["unusable_paths"]


@pytest.fixture
def handed(monkeypatch):
    """What each job's worker would have been given, by its id. No worker is started."""
    handed = {}

    def spawn(settings, workspace, job_id, lock, data):
        handed[job_id] = partial(work, settings, workspace, job_id, data)
        locks.append(os.dup(lock))

    locks = []
    monkeypatch.setattr("akb_assets.jobs.starting._spawn", spawn)
    yield handed
    for lock in locks:
        os.close(lock)


@pytest.fixture
def client(akb, handed):
    return client_of(akb)


def test_uploads_are_read_by_jobs_that_tell_their_progress(akb, client, handed):
    text = f"{POLICY} Write to aj@corp.io."
    jobs = [
        client.post("/v1/documents", **sent).json()["job_id"]
        for sent in (
            {"params": {"name": "../bytes.md"}, "content": text},
            {"files": {"file": ("form.md", text.encode())}},
            {"json": {"name": "json.md", "text": text}},
            {"params": {"name": "cut.pdf"}, "content": b"%PDF-1.4 and no more"},
        )
    ]
    assert akb.files_holding("zanzibar") == []
    for job_id in jobs:
        handed[job_id]()
    *read, broken = (client.get(f"/v1/jobs/{each}").json() for each in jobs)
    assert [each["result"]["upload"]["redactions"] for each in read] == [{"email": 1}] * 3
    assert len({each["result"]["build_job_id"] for each in read}) == 1
    assert broken["state"] == "failed" and "cut.pdf" in broken["error"]
    assert "Reading documents" in client.get(f"/v1/jobs/{jobs[0]}/stream").text
    held = client.get("/v1/documents").json()["items"]
    assert [each["source"] for each in held] == ["bytes.md", "form.md", "json.md"]
    assert akb.files_holding("aj@corp.io") == []
    path = f"/v1/documents/{held[0]['id']}"
    assert client.get(path).json()["text"].startswith(POLICY)
    assert [client.delete(path).status_code for _ in range(2)] == [200, 404]


def test_a_remote_caller_cannot_name_a_local_path(client, tmp_path):
    (path := tmp_path / "local.md").write_text(POLICY)
    for body in (
        {"path": str(path)},
        {"url": str(path)},
        {"url": path.as_uri()},
        {"name": str(path)},
    ):
        assert client.post("/v1/documents", json=body).status_code == 400
    assert client.get("/v1/documents").json()["total"] == 0
