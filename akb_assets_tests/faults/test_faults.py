"""Kills, a full disk and writers that meet. benchmarks/kills.py runs the kills for longer."""

import os
import resource
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

from akb_assets_tests.api.serving import akb_command, client_of
from akb_assets_tests.driving import Akb, episode, write_lines

CHECKOUT = Path(__file__).parents[2]
KIB = 1024


@pytest.mark.history_on_disk
def test_a_kill_in_each_kind_of_work():
    command = [sys.executable, "-m", "benchmarks.kills", "--kills", "5", "--lanes", "1"]
    result = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "| forget | 1 |" in result.stdout


@pytest.fixture
def small_disk(built, tmp_path):
    """The built workdir, and a context in which only so many bytes can be written to it."""
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", disk]
    is_mounted = subprocess.run(mount, capture_output=True).returncode == 0

    @contextmanager
    def filled(room):
        (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - room))
        yield
        (disk / "ballast").unlink()

    @contextmanager
    def limited(room):
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        # The limit is for each file, and a build writes several.
        resource.setrlimit(resource.RLIMIT_FSIZE, (room // 4, usual[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)

    try:
        akb = Akb(shutil.copytree(built.workdir, disk / "workdir"))
        yield akb, filled if is_mounted else limited
    finally:
        if is_mounted:
            subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.history_on_disk
def test_a_full_disk_is_said_plainly_and_costs_nothing(small_disk):
    akb, with_room = small_disk
    cells, held = akb.items("cells"), set(akb.episodes())
    noise = [episode(f"new-{n}", request=os.urandom(4 * KIB).hex(" ", 2)) for n in range(40)]
    traces = write_lines("new.jsonl", noise)
    with client_of(akb) as http:
        for room in (0, 100, 400, 1000):
            with with_room(room * KIB):
                result = akb.run("build", traces, exit_code=1)
            assert result.stderr.strip().splitlines()[-1].startswith("Error: The disk is full")
            assert "Traceback" not in result.stderr
            assert http.get("/v1/cells").json()["items"] == cells
            assert akb.json("verify")["passed"]
        with with_room(0):
            refusal = http.post("/v1/episodes", json=episode("refused"))
        assert refusal.status_code == 503 and "disk is full" in refusal.text
    assert akb.json("build", traces)["episodes"] == len(held) + len(noise)
    assert set(akb.episodes()) == held | {each["episode_id"] for each in noise}


@pytest.mark.history_on_disk
def test_two_builds_and_requests_at_once(built):
    held = set(built.episodes())
    files = [write_lines(f"{name}.jsonl", [episode(name), episode("both")]) for name in "ab"]
    with client_of(built) as http:
        commands = [akb_command(built, "build", file) for file in files]
        builds = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
        for number in count():
            assert http.post("/v1/episodes", json=episode(f"live-{number}")).status_code == 200
            held.add(f"live-{number}")
            served = http.get("/v1/portal/knowledge?limit=200").json()
            in_cells = sum(cell["episodes"] for cell in served["cells"]["items"])
            assert in_cells == served["report"]["episodes"]
            if None not in [build.poll() for build in builds]:
                break
            time.sleep(0.05)
    assert [build.returncode for build in builds] == [0, 0]
    assert set(built.episodes()) == held | {"a", "b", "both"}
    assert built.json("build")["episodes"] == len(held) + 3
    assert built.json("verify")["passed"]
