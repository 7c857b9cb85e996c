"""Calling a function in another process, which may be ended, or crash, without harm to this one.

multiprocessing and loky will not do: Dask's workers are daemons, which may not use them.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import psutil
from joblib import cpu_count

from mlcore.support.checking_in import check_in, count_seconds, is_heard
from mlcore.support.processes import TICK_SECONDS, end_with

Result = TypeVar("Result")

IDLE_SECONDS = 120
"""A process that is not called for this long ends, and frees its memory."""

_GAVE_UP = 75
# Sums, and so ties among neighbours, depend on the number of threads.
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}

_room = threading.Semaphore(max(2, cpu_count()))
_idle: SimpleQueue[Any] = SimpleQueue()


class GaveUpError(Exception):
    """The work was ended by `giving_up_when`."""


class CrashError(Exception):
    """The process ended before it answered."""


def call(work: Callable[[], Result]) -> Result:
    """Return what `work` returns. A check-in that waits or raises holds it up or ends it.

    If the process dies, a new one tries once more.
    """
    question = pickle.dumps(work)
    while not _room.acquire(timeout=TICK_SECONDS):
        check_in()
    try:
        with suppress(CrashError):
            return _ask(_idle_process() or _new_process(), question)
        return _ask(_new_process(), question)
    finally:
        _room.release()


@contextmanager
def giving_up_when(is_time: Callable[[], bool]) -> Iterator[None]:
    """Within a called function, end its process as soon as `is_time` says so."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(TICK_SECONDS):
            if is_time():
                os._exit(_GAVE_UP)

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
    if is_time():
        os._exit(_GAVE_UP)


def _idle_process() -> Any:
    with suppress(Empty):
        while (process := _idle.get_nowait()).poll() is not None:
            _close(process)
        return process
    return None


def _new_process() -> Any:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(os.getpid())],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )


def _close(process: Any) -> None:
    with suppress(OSError), process:
        process.kill()


def _ask(process: Any, question: bytes) -> Any:
    answers = []

    def exchange() -> None:
        with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            pickle.dump(question, process.stdin)
            process.stdin.flush()
            answers.append(pickle.load(process.stdout))

    try:
        counted = _processor_seconds(process)
        (thread := threading.Thread(target=exchange, daemon=True)).start()
        while thread.is_alive():
            _check_in_for(process)
            thread.join(TICK_SECONDS)
            spent = max(counted, _processor_seconds(process))
            count_seconds(spent - counted)
            counted = spent
    except BaseException:
        _close(process)
        raise
    if answers:
        _idle.put(process)
        return answers[0]
    _close(process)
    if process.returncode == _GAVE_UP:
        raise GaveUpError
    raise CrashError(f"It crashed with status {process.returncode}. Did memory run out?")


def _processor_seconds(process: Any) -> float:
    """Return what a process has had so far, or 0 if it has gone."""
    try:
        times = psutil.Process(process.pid).cpu_times()
    except psutil.NoSuchProcess:
        return 0.0
    return times.user + times.system


def _check_in_for(process: Any) -> None:
    """A job that waits for its turn must not go on computing in another process."""
    if is_heard():
        with suppress(psutil.NoSuchProcess):
            (own := psutil.Process(process.pid)).suspend()
            check_in()
            own.resume()


def _serve(asker: int) -> None:
    """Read in this thread alone: on Windows, importing SciPy hangs while another waits on stdin."""
    ends_at = time.monotonic() + IDLE_SECONDS
    end_with(asker, lambda: time.monotonic() < ends_at)
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    while True:
        question, ends_at = pickle.load(sys.stdin.buffer), float("inf")
        pickle.dump(pickle.loads(question)(), answers)
        answers.flush()
        ends_at = time.monotonic() + IDLE_SECONDS


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
