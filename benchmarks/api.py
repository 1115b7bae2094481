"""The API under wrk beside a bare FastAPI route, publishes under load, and a long episode.

python -m benchmarks.api [routes] [publishes] [long-episode] [--seconds N]
"""

import argparse
import gzip
import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import httpx2
import psutil
from fastapi import FastAPI, Response

from akb_assets.access.addresses import LOOPBACK, answers
from akb_assets.access.keys import create_key
from akb_assets.bundled_files import bundled
from akb_assets.door.intake import SAMPLE
from benchmarks.harness import AKB, Built, built, print_table, scratch

ROUNDS = 3
PUBLISHES = 20
LONG_TURNS = 5000


class Load(NamedTuple):
    per_second: float
    per_cpu_second: float
    """Of the server alone, which holds up better on a busy machine."""
    requests: int
    failed: int


class Server(NamedTuple):
    url: str
    process: psutil.Process


def bare_app() -> FastAPI:
    app, body = FastAPI(openapi_url=None), Path(os.environ["BARE_BODY"]).read_bytes()

    @app.get("/")
    async def same_bytes() -> Response:
        return Response(body, media_type="application/json")

    return app


@contextmanager
def serving(command: list[str], probe: str, **environment: str) -> Iterator[Server]:
    with socket.create_server((LOOPBACK, 0)) as free:
        port = free.getsockname()[1]
    url, command = f"http://{LOOPBACK}:{port}", [*command, "--port", str(port)]
    with psutil.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL) as process:
        try:
            while not answers(url + probe):
                if process.poll() is not None:
                    sys.exit("The server did not start.")
                time.sleep(0.1)
            yield Server(url, process)
        finally:
            process.terminate()


@contextmanager
def portal(build: Built) -> Iterator[tuple[Server, httpx2.Client]]:
    headers = {"X-API-Key": create_key(build.workspace, "developer")[1]}
    with (
        serving([*AKB, "portal", "--workdir", str(build.settings.workdir)], "/health") as server,
        httpx2.Client(base_url=server.url, headers=headers, trust_env=False, timeout=600) as http,
    ):
        yield server, http


def start_wrk(url: str, key: str, seconds: int, *options: str) -> subprocess.Popen[str]:
    command = ["wrk", "-t1", "-c16", f"-d{seconds}", "--timeout", "60", "-H", f"X-API-Key: {key}"]
    return subprocess.Popen([*command, *options, url], stdout=subprocess.PIPE, text=True)


def read_wrk(wrk: subprocess.Popen[str], server: Server, cpu_before: float) -> Load:
    text = wrk.communicate()[0]
    requests = int(re.findall(r"(\d+) requests in", text)[0])
    faults = "".join(re.findall(r"(?:Socket errors|3xx responses):.*", text)).replace("3xx", "")
    cpu = sum(server.process.cpu_times()[:2]) - cpu_before
    rate = float(re.findall(r"Requests/sec:\s+(\S+)", text)[0])
    return Load(rate, requests / cpu, requests, sum(map(int, re.findall(r"\d+", faults))))


def load(server: Server, path: str, key: str, seconds: int, *options: str) -> Load:
    cpu = sum(server.process.cpu_times()[:2])
    result = read_wrk(start_wrk(server.url + path, key, seconds, *options), server, cpu)
    if result.failed:
        sys.exit(f"{result.failed} requests to {path} failed.")
    return result


def routes(build: Built, seconds: int) -> None:
    rows = []
    bare = [sys.executable, "-m", "uvicorn", "--factory", "benchmarks.api:bare_app"]
    bare += ["--log-level", "warning", "--no-proxy-headers", "--no-server-header"]
    with portal(build) as (server, http), scratch() as folder:
        developer, manager = http.headers["X-API-Key"], create_key(build.workspace, "manager")[1]
        cell = "/v1/cells/" + http.get("/v1/index").json()["items"][0]["cell_id"].replace("|", "__")
        modes = http.get("/v1/portal/failure-modes?kind=tool_error").json()["items"]
        errors = [json.dumps({"error": e["excerpt"]}) for mode in modes for e in mode["evidence"]]
        (folder / "errors.jsonl").write_text("\n".join(errors))
        (script := folder / "errors.lua").write_text(
            f"local made, at = {{}}, 0\nfunction init() for line in io.lines('{folder}/errors.jsonl')"
            " do made[#made + 1] = wrk.format('POST', nil, nil, line) end end\n"
            "function request() at = at % #made + 1 return made[at] end"
        )
        paths = ["/v1/index", "/v1/cells", cell, f"{cell}/exemplars", f"{cell}/failure-modes"]
        for path in [*paths, "/v1/economics?gpu_hours=8", "/v1/diagnose"]:
            key = manager if "economics" in path else developer
            is_post = path == "/v1/diagnose"
            first = (
                http.post(path, content=errors[0])
                if is_post
                else http.get(path, headers={"X-API-Key": key})
            )
            (folder / "body").write_bytes(first.raise_for_status().content)
            options = ("-s", str(script)) if is_post else ()
            with serving(bare, "/", BARE_BODY=str(folder / "body")) as peer:
                pairs = [
                    (load(server, path, key, seconds, *options), load(peer, "/", key, seconds))
                    for _ in range(ROUNDS)
                ]
            rates = [f"{median(pair[at].per_second for pair in pairs):,.0f}" for at in (0, 1)]
            shares = [f"{median(own[at] / its[at] for own, its in pairs):.0%}" for at in (0, 1)]
            name = path.replace(cell, "/v1/cells/{id}")
            rows.append(
                (name, f"{len(first.content):,}", *rates, *shares, "15%" if is_post else "70%")
            )
    headings = ("Route", "Bytes", "AKB /s", "Bare /s", "Share", "Share by CPU time", "Target")
    print_table(f"One worker with keys on, 16 connections, median of {ROUNDS}", headings, rows)


def publishes(build: Built) -> None:
    """Each build adds an episode. An answer is torn if its cells and its report disagree."""
    from akb_assets.defs.running import run_build

    seen, torn, done = list[int](), list[str](), threading.Event()

    def watch(http: httpx2.Client) -> None:
        while not done.wait(0.02):
            try:
                knowledge = http.get("/v1/portal/knowledge").raise_for_status().json()
                seen.append(knowledge["report"]["episodes"])
                in_cells = sum(cell["episodes"] for cell in knowledge["cells"]["items"])
                if not in_cells == seen[-1] == max(seen):
                    torn.append("disagrees")
            except (httpx2.HTTPError, ValueError, TypeError) as error:
                torn.append(repr(error))

    build.warehouse.connection.close()
    with portal(build) as (server, http):
        wrk = start_wrk(f"{server.url}/v1/cells", http.headers["X-API-Key"], 3600)
        (watcher := threading.Thread(target=watch, args=[http])).start()
        try:
            for number, episode in zip(range(PUBLISHES), sample(), strict=False):
                added = episode | {"episode_id": f"added-{number}"}
                http.post("/v1/episodes", json=added).raise_for_status()
                run_build(build.settings, build.workspace)
            time.sleep(2)
        finally:
            done.set()
            wrk.send_signal(signal.SIGINT)
        watcher.join()
        result = read_wrk(wrk, server, 0)
    row = (PUBLISHES, len(set(seen)), f"{result.requests:,}", result.failed, len(seen), len(torn))
    headings = ("Publishes", "Builds seen", "Requests", "Failed", "Answers checked", "Torn")
    print_table("Publishing under load", headings, [row])


def long_episode() -> None:
    every_turn = cycle(turn for episode in sample() for turn in episode["turns"])
    rows, episode = [], {"episode_id": "long", "turns": list(islice(every_turn, LONG_TURNS))}
    with scratch() as folder:
        (path := folder / "episode.jsonl").write_text(json.dumps(episode))
        with built([(path, None)]) as build, portal(build) as (_, http):
            for query in ("limit=100", "offset=4900&limit=100", "q=not+found&limit=100"):
                url = f"/v1/portal/traces/long?{query}"
                taken = median(http.get(url).raise_for_status().elapsed for _ in range(ROUNDS))
                rows.append((query, f"{taken.total_seconds() * 1000:.0f}"))
    print_table(f"One episode of {LONG_TURNS:,} turns", ("Query", "Median ms"), rows)


def sample() -> list[dict[str, Any]]:
    return list(map(json.loads, gzip.decompress(bundled(SAMPLE).read_bytes()).splitlines()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["routes", "publishes", "long-episode"])
    parser.add_argument("--seconds", type=int, default=5)
    asked = parser.parse_args()
    if "long-episode" in asked.parts:
        long_episode()
    with built([(bundled(SAMPLE), None)]) as build:
        if "routes" in asked.parts:
            routes(build, asked.seconds)
        if "publishes" in asked.parts:
            publishes(build)


if __name__ == "__main__":
    main()
