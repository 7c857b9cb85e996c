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
from mlcore.support.processes import TICK_SECONDS, at_each_tick, end_with

Result = TypeVar("Result")

# A process that is not called for this long ends, and frees its memory.
IDLE_SECONDS = 120
# The exit status that tells giving up from a crash. Python itself never exits with it.
_GAVE_UP_STATUS = 75
# Sums, and so ties among neighbours, depend on the number of threads.
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}

# No more processes work at once than there are cores, and one slow call never blocks all others.
_free_slots = threading.Semaphore(max(2, cpu_count()))
_idle_processes: SimpleQueue[subprocess.Popen] = SimpleQueue()


class GaveUpError(Exception):
    """The work was ended by `giving_up_when`."""


class CrashError(Exception):
    """The process ended before it answered."""


def call(work: Callable[[], Result]) -> Result:
    """Return what `work` returns. A check-in that waits or raises holds it up or ends it.

    If the process dies, a new one tries once more.
    """
    question = pickle.dumps(work)
    while not _free_slots.acquire(timeout=TICK_SECONDS):
        check_in()
    try:
        with suppress(CrashError):
            return _ask(_idle_process() or _new_process(), question)
        return _ask(_new_process(), question)
    finally:
        _free_slots.release()


@contextmanager
def giving_up_when(is_time: Callable[[], bool]) -> Iterator[None]:
    """Within a called function, end its process as soon as `is_time` says so."""

    def give_up_if_time() -> None:
        if is_time():
            os._exit(_GAVE_UP_STATUS)

    with at_each_tick(give_up_if_time):
        yield
    give_up_if_time()  # The limit may have passed since the last tick.


def _idle_process() -> subprocess.Popen | None:
    """Take a process that waits for work, and clear away those that have ended meanwhile."""
    while True:
        try:
            process = _idle_processes.get_nowait()
        except Empty:
            return None
        if process.poll() is None:
            return process
        _close(process)


def _new_process() -> subprocess.Popen:
    """Start this module as a program, with the same path for imports as this process has."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(os.getpid())],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )


def _close(process: subprocess.Popen) -> None:
    with suppress(OSError), process:
        process.kill()


def _ask(process: subprocess.Popen, question: bytes) -> Any:
    """Send a pickled function to a process, and return its result."""
    answers = []

    def exchange() -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        # Each of these errors means that the process has ended, which is dealt with below.
        with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            pickle.dump(question, process.stdin)
            process.stdin.flush()
            answers.append(pickle.load(process.stdout))

    try:
        _run_while_checking_in(exchange, process)
    except BaseException:
        _close(process)
        raise
    if answers:
        _idle_processes.put(process)
        return answers[0]
    _close(process)
    if process.returncode == _GAVE_UP_STATUS:
        raise GaveUpError
    raise CrashError(f"It crashed with status {process.returncode}. Did memory run out?")


def _run_while_checking_in(exchange: Callable[[], None], process: subprocess.Popen) -> None:
    """Block on the pipes in another thread, so that this one can check in and count the time."""
    seconds_counted = _processor_seconds(process)
    thread = threading.Thread(target=exchange, daemon=True)
    thread.start()
    while thread.is_alive():
        _check_in_for(process)
        thread.join(TICK_SECONDS)
        seconds = max(seconds_counted, _processor_seconds(process))
        count_seconds(seconds - seconds_counted)
        seconds_counted = seconds


def _processor_seconds(process: subprocess.Popen) -> float:
    """Return what a process has had so far, or 0 if it has gone."""
    try:
        times = psutil.Process(process.pid).cpu_times()
    except psutil.NoSuchProcess:
        return 0.0
    return times.user + times.system


def _check_in_for(process: subprocess.Popen) -> None:
    """A job that waits for its turn must not go on computing in another process."""
    if is_heard():
        with suppress(psutil.NoSuchProcess):
            worker = psutil.Process(process.pid)
            worker.suspend()
            check_in()
            worker.resume()


def _serve(parent_pid: int) -> None:
    """Answer questions until the parent ends, or has asked none for a while."""
    idle_deadline = time.monotonic() + IDLE_SECONDS
    end_with(parent_pid, is_wanted=lambda: time.monotonic() < idle_deadline)
    # Answers get the real stdout, and whatever the work prints goes to stderr.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    while True:
        # Only this thread reads: on Windows, importing SciPy hangs while another waits on stdin.
        question = pickle.load(sys.stdin.buffer)
        idle_deadline = float("inf")
        work = pickle.loads(question)
        pickle.dump(work(), answers)
        answers.flush()
        idle_deadline = time.monotonic() + IDLE_SECONDS


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
