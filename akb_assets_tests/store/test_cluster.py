"""A real Dask scheduler and two worker processes, on loopback."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import distributed
import pytest

from akb_assets import parallel
from akb_assets.door import planning
from akb_assets.episodes import scrubbed
from akb_assets.sample.generator import generate
from akb_assets.store import cluster
from akb_assets.store.rawlog import exported
from akb_assets_tests.driving import Akb, episode, free_port, write_lines

# Stops a worker for good when it has written its first segment, before it can report it.
STALL = """
import time
from pathlib import Path
from akb_assets.door import reading

def stall(*arguments, write=reading.write_segment):
    write(*arguments)
    Path("stalled").touch()
    time.sleep(600)

reading.write_segment = stall
"""


@pytest.fixture
def dask(tmp_path):
    """The scheduler's address, and the worker that will stall. All run in another folder."""
    address = f"tcp://127.0.0.1:{free_port()}"
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "stall.py").write_text(STALL)
    with ExitStack() as stack:

        def start(role, *options):
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *options]
            command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start("scheduler", "--host", address)
        worker = ("worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny")
        start(*worker, "--local-directory", ".")
        doomed = start(*worker, "--local-directory", ".", "--preload", "stall.py")
        with distributed.Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, doomed


@pytest.mark.history_on_disk
def test_the_result_equals_the_local_one_though_a_worker_dies(akb, dask, tmp_path, monkeypatch):
    address, doomed = dask
    for number, (each, _) in enumerate(generate(60, seed=3, brief=True)):
        write_lines(f"logs/{number % 12}/{number}.jsonl", [json.loads(exported(each))])
    local = akb.json("build", "logs")
    remote, shared = Akb(tmp_path / "remote"), tmp_path / "shared"
    (root := remote.workdir / "workspaces/default").mkdir(parents=True)
    for name in ("segments", "staging"):
        (shared / name).mkdir(parents=True)
        (root / name).symlink_to(shared / name)
    with remote.workspace.ledger() as ledger, akb.workspace.ledger() as original:
        ledger.execute("UPDATE meta SET value = ? WHERE name = 'secret'", original.secret)
    monkeypatch.setenv("AKB_SCHEDULER", address)
    monkeypatch.setattr(planning, "TASK_BYTES", (1, 60_000))
    monkeypatch.setattr(scrubbed, "MAX_LOT_EPISODES", 10)
    # Only the workers, which are other processes, can now read or analyse.
    monkeypatch.setattr("akb_assets.door.reading.Reading._piece", None)
    monkeypatch.setattr("akb_assets.episodes.analysis.Analysis.add", None)

    def kill_when_stalled():
        deadline = time.monotonic() + 120
        while not (tmp_path / "elsewhere/stalled").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        doomed.kill()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(kill_when_stalled)
        report = remote.json("build", "logs")

    assert (tmp_path / "elsewhere/stalled").exists()
    assert report["ingest"] == local["ingest"]
    assert remote.episodes() == akb.episodes()
    assert all(remote.items(what) == akb.items(what) for what in ("cells", "failures"))
    assert remote.json("verify")["notes"] == []
    assert {path.suffix for path in shared.rglob("*.*")} == {".parquet"}


@pytest.mark.parametrize("lacks", ["extra", "scheduler"])
def test_what_is_missing_is_named(akb, monkeypatch, lacks):
    monkeypatch.setenv("AKB_SCHEDULER", address := f"tcp://127.0.0.1:{free_port()}")
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.2)
    if lacks == "extra":
        monkeypatch.setattr(parallel, "find_spec", lambda _: None)
    result = akb.run("ingest", write_lines("a.jsonl", [episode("a")]), exit_code=1)
    assert ("pip install '.[dask]'" if lacks == "extra" else address) in result.stderr
