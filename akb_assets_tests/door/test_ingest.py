import gzip
import io
import json
import stat
import subprocess
import sys
import tarfile
import zipfile

import pytest

from akb_assets.door import ingest, planning
from akb_assets.readers.files import zstd
from akb_assets_tests.driving import episode, step, write_lines

EMAIL = "ana.reyes@example.org"


def runs(count, **fields):
    return [episode(f"run-{n}", step("bash", f"ls {n}"), **fields) for n in range(count)]


def test_a_broken_record_is_rejected_with_its_line_and_the_rest_are_kept(akb, tmp_path):
    good = [json.dumps(each) for each in runs(2)]
    bad_role = json.dumps({"episode_id": "x", "turns": [{"role": EMAIL}]})
    path = tmp_path / "runs.jsonl"
    path.write_text("\n".join([good[0], '{"episode_id": "cut', "", bad_role, good[1], ""]))

    report = akb.json("ingest", path)

    assert report["episodes"]["added"] == report["episodes"]["rejected"] == 2
    assert [(p["path"], p["line"]) for p in report["problems"]] == [(str(path), 2), (str(path), 4)]
    assert EMAIL not in json.dumps(report)
    assert akb.json("ingest", path, "--strict", exit_code=1)["files"]["unchanged"] == 1


def test_a_held_id_is_never_overwritten(akb, tmp_path):
    first = episode("a", request="first")
    akb.run("ingest", write_lines(tmp_path / "one.jsonl", [first]))
    longer = episode("a", step("bash", "ls"), request="first")

    report = akb.json("ingest", write_lines(tmp_path / "two.jsonl", [first, longer, episode("b")]))

    counts = report["episodes"]
    assert (counts["added"], counts["duplicate"], counts["rejected"]) == (1, 1, 1)
    assert report["problems"][0]["line"] == 2
    assert akb.episodes()["a"]["turns"] == first["turns"]


@pytest.mark.parametrize(
    ("name", "content", "files"),
    [
        ("notes.md", "# Notes\n", {"not_traces": 1}),
        ("package.json", '{\n  "name": "shop"\n}\n', {"not_traces": 1}),
        ("empty.jsonl", "", {"not_traces": 1}),
        ("broken.json", '{\n  "episode_id": "a",\n  "turns": [\n', {"rejected": 1}),
        ("cut.jsonl.gz", "\x1f\x8b\x08", {"rejected": 1}),
    ],
)
def test_a_path_that_gives_nothing_is_an_error(akb, tmp_path, name, content, files):
    (tmp_path / name).write_bytes(content.encode("latin-1"))
    report = akb.json("ingest", tmp_path / name, exit_code=1)
    assert {kind: count for kind, count in report["files"].items() if count} == files


def test_a_missing_path_stops_everything(akb, tmp_path):
    good = write_lines(tmp_path / "good.jsonl", runs(1))
    result = akb.run("ingest", good, tmp_path / "typo", exit_code=1)
    assert "typo does not exist" in result.stderr
    assert not akb.workdir.exists()


def _zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("logs/runs.jsonl", data)
    return buffer.getvalue()


def _tarred(data):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        (member := tarfile.TarInfo("runs.jsonl")).size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


@pytest.mark.parametrize(
    "pack", [gzip.compress, zstd.compress, _zipped, _tarred, lambda d: _zipped(gzip.compress(d))]
)
def test_packed_files_are_told_by_content(akb, tmp_path, pack):
    data = write_lines(tmp_path / "plain", runs(3)).read_bytes()
    (tmp_path / "packed.bin").write_bytes(pack(data))
    assert akb.json("ingest", tmp_path / "packed.bin")["episodes"]["added"] == 3


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (lambda: _zipped(bytes(200 << 20)), "expands to more than"),
        (lambda: _zipped(_zipped(_zipped(_zipped(b"{}")))), "nested deeper"),
        (
            lambda: (
                json.dumps(episode("a", metadata={"x": 0}))
                .replace("0}", "[" * 150 + "]" * 150 + "}")
                .encode()
            ),
            "100 levels",
        ),
    ],
)
def test_input_past_a_limit_is_refused(akb, tmp_path, data, reason):
    (tmp_path / "input").write_bytes(data() + b"\n")
    report = akb.json("ingest", tmp_path / "input", exit_code=1)
    assert reason in report["problems"][0]["reason"]


def test_standard_input_and_export_round_trip(akb, tmp_path):
    akb.run("ingest", write_lines(tmp_path / "in.jsonl", runs(3, request=f"Write to {EMAIL}")))
    (tmp_path / "grades.csv").write_text("episode_id,outcome\nrun-1,pass\n")
    akb.run("ingest", "--outcomes", tmp_path / "grades.csv")

    piped = subprocess.run(
        [sys.executable, "-m", "akb_assets", "ingest", "-", "--json", "--workdir", akb.workdir],
        input=akb.run("export", "episodes").stdout_bytes,
        capture_output=True,
        check=True,
    )

    assert json.loads(piped.stdout)["episodes"]["duplicate"] == 3


@pytest.mark.history_on_disk
def test_nothing_unscrubbed_reaches_the_workdir(akb, tmp_path):
    record = episode(f"chat-{EMAIL}", step("mail", {"to": EMAIL}), metadata={EMAIL: EMAIL})
    write_lines(tmp_path / "logs" / f"{EMAIL}.jsonl", [record, {"episode_id": EMAIL, "turns": 1}])

    report = akb.json("build", tmp_path / "logs")

    assert report["ingest"]["redactions"]["email"] >= 2
    assert akb.files_holding(EMAIL) == []
    assert stat.S_IMODE(akb.workdir.stat().st_mode) == 0o700


def test_workers_share_a_large_file_and_keep_its_line_numbers(akb, tmp_path, monkeypatch):
    monkeypatch.setattr(planning, "PIECE_BYTES", 4000)
    monkeypatch.setattr(planning, "TASK_BYTES", (4000, 4000))
    monkeypatch.setattr(ingest, "BYTES_WORTH_WORKERS", 0)
    monkeypatch.setenv("AKB_WORKERS", "2")
    records = runs(100)
    records[70] = {"episode_id": "bad", "turns": "none"}

    report = akb.json("ingest", write_lines(tmp_path / "big.jsonl", [*records, records[3]]))

    assert report["files"]["read"] == 1
    assert (report["episodes"]["added"], report["episodes"]["duplicate"]) == (99, 1)
    assert [problem["line"] for problem in report["problems"]] == [71]
    assert list(akb.episodes()) == [f"run-{n}" for n in range(100) if n != 70]
    assert list(akb.workspace.staging.iterdir()) == []


def test_workspaces_see_nothing_of_each_other(akb, tmp_path):
    path = write_lines(tmp_path / "in.jsonl", [episode("a", request=EMAIL)])
    for name in ("one", "two"):
        assert akb.json("ingest", path, "--workspace", name)["episodes"]["added"] == 1
    one, two = (akb.episodes("--workspace", name)["a"] for name in ("one", "two"))
    assert one != two
    akb.run("ingest", path, "--workspace", "../one", exit_code=2)
