"""What the benchmarks share: the corpus, scratch workspaces, and measured commands."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb

from akb_assets.build_report import BuildReport
from akb_assets.door.intake import take_in
from akb_assets.door.outcomes import read_outcomes
from akb_assets.settings import Settings
from akb_assets.store.warehouse import CONNECTION_CONFIG, Warehouse
from akb_assets.store.workspace import Workspace

AKB = [sys.executable, "-m", "akb_assets"]
SAMPLE_SECONDS = 0.2

Inputs = Sequence[tuple[Path, Path | None]]
"""Traces, each with its outcomes file if it has one."""


def corpus() -> Path:
    if not os.environ.get("AKB_CORPUS"):
        sys.exit("Set AKB_CORPUS to the folder of public traces; docs/benchmarks.md lists them.")
    return Path(os.environ["AKB_CORPUS"])


def swe_bench() -> Inputs:
    gemini, deepseek = corpus() / "traces/swebench-gemini", corpus() / "traces/swebench-deepseek"
    reruns = [
        (run, next(deepseek.glob(f"*.{run.name}.json")))
        for run in sorted(deepseek.glob("*/"))
        if run.is_dir()
    ]
    return [(gemini / "trajs", gemini / "results_summary.json"), *reruns]


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="akb-benchmark-") as folder:
        yield Path(folder)


@dataclass(frozen=True)
class Built:
    settings: Settings
    workspace: Workspace
    report: BuildReport
    warehouse: Warehouse


@contextmanager
def built(inputs: Inputs) -> Iterator[Built]:
    """A published build with default settings, and its warehouse. For quality, not for time."""
    from akb_assets.defs.running import run_build

    with scratch() as folder:
        settings = Settings.model_construct(workdir=folder)
        workspace = settings.open_workspace()
        for traces, outcomes in inputs:
            take_in(settings, workspace, [traces], [read_outcomes(outcomes)] if outcomes else [])
        report = run_build(settings, workspace)
        with closing(duckdb.connect(workspace.warehouse, config=CONNECTION_CONFIG)) as connection:
            yield Built(settings, workspace, report, Warehouse(connection))


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_mb: float
    """Of all its processes. Mapped files count once; what a fork inherits counts again."""
    largest_process_mb: float


def measure(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Measured:
    """Time a command. Memory is sampled seldom, so as not to take a core from it."""
    import psutil

    peak, largest, ended = 0, 0, threading.Event()

    def sample(process: psutil.Process) -> None:
        nonlocal peak, largest
        while True:
            with suppress(psutil.Error):
                sizes = [
                    each.memory_info() for each in (process, *process.children(recursive=True))
                ]
                shared = [getattr(size, "shared", 0) for size in sizes]
                peak = max(peak, sum(size.rss for size in sizes) - sum(shared) + max(shared))
                largest = max(largest, *(size.rss for size in sizes))
            if ended.wait(SAMPLE_SECONDS):
                return

    with tempfile.TemporaryFile() as output:
        variables, start = os.environ | dict(environment or {}), time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), env=variables, stdout=output, stderr=output
        )
        threading.Thread(target=sample, args=[psutil.Process(process.pid)], daemon=True).start()
        process.wait()
        seconds = time.perf_counter() - start
        ended.set()
        if process.returncode:
            output.seek(0)
            sys.exit(f"{command[:4]} failed:\n{output.read().decode(errors='replace')[-2000:]}")
    return Measured(seconds, peak / 1e6, largest / 1e6)


def size_of(path: Path) -> int:
    return sum(each.stat().st_size for each in [path, *path.rglob("*")] if each.is_file())


def print_table(title: str, headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """As Markdown, ready for docs/benchmarks.md."""
    print(f"\n### {title}\n")
    for row in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
