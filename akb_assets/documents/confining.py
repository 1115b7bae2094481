"""Runs a converter in a process of its own, so that one file cannot hang or exhaust AKB."""

import atexit
import pickle
import resource
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TypeVar, cast

from akb_assets.errors import BadRecordError
from akb_assets.limits import MIB

T = TypeVar("T")

MAX_MEMORY_MIB = 2048
DAMAGED = "cannot be read: it is damaged, or locked with a password"

_turn = threading.Lock()


def confined(convert: Callable[[], T], cpu_seconds: float) -> T:
    """`convert` must pickle. The limit is in CPU time, so a busy machine rejects nothing more."""
    with _turn:
        worker = _worker()
        assert worker.stdin and worker.stdout
        try:
            pickle.dump((convert, cpu_seconds), worker.stdin)
            worker.stdin.flush()
            result = pickle.load(worker.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            ran_out = _stop(worker) == -signal.SIGPROF
            too_slow = f"took over {cpu_seconds:g} s to convert (documents.convert_seconds)"
            raise BadRecordError(too_slow if ran_out else DAMAGED) from None
        except BaseException:
            _stop(worker)
            raise
    if isinstance(result, BadRecordError):
        raise result
    return cast(T, result)


@cache
def _worker() -> subprocess.Popen[bytes]:
    """It is kept from file to file, since importing a converter costs more than most files do."""
    worker = subprocess.Popen(
        # -P keeps the current folder, which may be any project's, off the import path.
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    atexit.register(_stop, worker)
    return worker


def _stop(worker: subprocess.Popen[bytes]) -> int:
    _worker.cache_clear()
    with suppress(BrokenPipeError), worker:
        worker.kill()
    return worker.wait()


def _serve() -> None:
    # A core dump would put unscrubbed text on the disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # The limit is lower already, or this is macOS, which has none.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_MIB * MIB,) * 2)
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        convert, cpu_seconds = pickle.load(sys.stdin.buffer)
        # Unhandled, the timer's signal ends the process even inside a C library.
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        try:
            result = convert()
        except BadRecordError as error:
            result = error
        except Exception:  # Parsers raise anything on a broken file, and may quote its text.
            result = BadRecordError(DAMAGED)
        signal.setitimer(signal.ITIMER_PROF, 0)
        pickle.dump(result, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
