"""Many generated episodes against fewer: a build, an increment, the disk and every read."""

import argparse
import json
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import msgspec

from akb_assets.sample.generator import generate
from benchmarks import interfaces
from benchmarks.harness import AKB, measure, print_table, scratch, size_of

SEED = 11
EPISODES_A_FILE = 10_000
FEW_EPISODES = 1000


def write_episodes(job: tuple[Path, int, int]) -> None:
    path, start, count = job
    path.parent.mkdir(parents=True, exist_ok=True)
    episodes = [episode for episode, _ in generate(count, SEED, brief=True, start=start)]
    path.write_bytes(msgspec.json.Encoder().encode_lines(episodes))


def write_range(folder: Path, start: int, stop: int) -> None:
    starts = range(start, stop, EPISODES_A_FILE)
    jobs = [(folder / f"{at:08}.jsonl", at, min(EPISODES_A_FILE, stop - at)) for at in starts]
    with ProcessPoolExecutor() as pool:
        list(pool.map(write_episodes, jobs))


def knowledge(workdir: Path) -> list[object]:
    """Versions aside."""
    cells, modes = (
        json.loads(subprocess.check_output([*AKB, name, "--json", "--workdir", workdir]))["items"]
        for name in ("cells", "failures")
    )
    return [[cell | {"version": 0} for cell in cells], modes]


def at_size(folder: Path, count: int) -> list[object]:
    traces, more, workdir = folder / "traces", folder / "more", folder / "workdir"
    if not traces.exists():
        write_range(traces, 0, count)
    shutil.rmtree(workdir, ignore_errors=True)
    write_range(more, count, count + count // 100)
    full = measure([*AKB, "build", traces, "--workdir", workdir])
    stored = size_of(workdir) / size_of(traces)
    added = measure([*AKB, "build", more, "--workdir", workdir])
    stored_then = size_of(workdir) / (size_of(traces) + size_of(more))
    idle = measure([*AKB, "build", "--workdir", workdir])
    dagster = measure([sys.executable, "-c", "import dagster"])
    stepwise = knowledge(workdir)
    for path in list(workdir.rglob("*.duckdb")):
        path.unlink()
    measure([*AKB, "build", "--workdir", workdir])
    return [
        *(f"{count:,}", f"{size_of(traces) / 1e6:,.0f}", f"{full.seconds:.0f}"),
        *(f"{max(full.peak_mb, added.peak_mb):,.0f}", f"{stored:.1%}, {stored_then:.1%}"),
        f"{added.seconds:.1f} s, {added.seconds / full.seconds:.1%}",
        "yes" if knowledge(workdir) == stepwise else "NO",
        f"{idle.seconds:.2f} s, {idle.seconds / dagster.seconds:.1f} times",
    ]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the traces for another run")
    asked = parser.parse_args(arguments)
    headings = (
        *("Episodes", "Input MB", "Build, s", "Peak MB", "Disk over input, and after adding"),
        *("Adding 1%", "Same as from nothing", "Nothing new, against `import dagster`"),
    )
    sizes, rows = (FEW_EPISODES, asked.episodes // 10, asked.episodes), []
    with nullcontext(asked.keep) if asked.keep else scratch() as folder:
        for size in sizes:
            rows.append(at_size(folder / str(size), size))
            print(rows[-1], file=sys.stderr)
        print_table("Scale", headings, rows)
        interfaces.compare(*(folder / str(size) / "workdir" for size in sizes[::2]))


if __name__ == "__main__":
    main()
