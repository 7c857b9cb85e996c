"""Having other processes compile the listed kernels that the cache lacks."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import NamedTuple

from joblib import cpu_count

from mlcore.kernels import cache
from mlcore.support.garbage import without_collecting
from mlcore.trials import subprocess_pool
from mlcore.warmup.kernel_list import DEFAULT_RUN, ListedKernel, listed_kernels

# The slowest module takes about a fifth of the default run's compiling, so more would only wait.
MOST_PROCESSES = 4


class CompilingProgress(NamedTuple):
    """How far the compiling for one of the list's purposes has got."""

    purpose: str
    share_done: float

    @property
    def sentence(self) -> str:
        return f"Compiling {self.purpose} for this computer, just this once."


@dataclass(eq=False)
class _KernelGroup:
    """Kernels of one module. They call the same routines, which one process compiles only once."""

    purpose: str
    kernels: list[ListedKernel]
    is_taken: bool = False
    is_done: threading.Event = field(default_factory=threading.Event)


class Precompiler:
    """Once it has been started, a thread that calls a missing kernel waits for it here."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._groups: list[_KernelGroup] = []
        self._ordered: list[str] = []
        """The purposes to compile for, the most urgent first."""
        self._awaited: set[str] = {DEFAULT_RUN}
        """Those of them whose progress is of interest."""
        self._n_processes = 0

    def start(self) -> None:
        """Find out what is missing. Each purpose is compiled for when it is first needed."""
        missing = [kernel for kernel in listed_kernels() if not kernel.file.exists()]
        if self._groups or not missing or not cache.is_writable():
            return
        by_module = groupby(missing, lambda kernel: (kernel.purpose, kernel.module))
        self._groups = [_KernelGroup(purpose, list(same)) for (purpose, _), same in by_module]
        for group in self._groups:
            for kernel in group.kernels:
                cache.expect(kernel.file, partial(self._wait_for, group))

    def start_on_all(self) -> None:
        """Compile all that is missing, in the order of the list."""
        self.start()
        self._order([group.purpose for group in self._groups])

    def wait(self, purpose: str | None = None) -> None:
        """Wait for one of the purposes that are being compiled for, or for all."""
        for group in self._groups:
            if group.purpose in self._ordered and purpose in (None, group.purpose):
                group.is_done.wait()

    def load_default_run(self) -> None:
        """Bring the default run's kernels into this process, so that the run need not."""
        self.wait(DEFAULT_RUN)
        for kernel in listed_kernels():
            if kernel.purpose == DEFAULT_RUN:
                kernel.load()

    def progress(self) -> CompilingProgress | None:
        """Say how far the work has got that anyone is waiting for, or soon will be."""
        for purpose in self._ordered:
            done = [group.is_done.is_set() for group in self._groups if group.purpose == purpose]
            if purpose in self._awaited and not all(done):
                return CompilingProgress(purpose, sum(done) / len(done))
        return None

    def _wait_for(self, group: _KernelGroup) -> None:
        """Its whole purpose goes first, since whoever needs one of those kernels needs the rest."""
        self._awaited.add(group.purpose)
        self._order([group.purpose])
        group.is_done.wait()

    def _order(self, purposes: list[str]) -> None:
        with self._lock:
            self._ordered = list(dict.fromkeys([*purposes, *self._ordered]))
            while self._n_processes < min(cpu_count(), MOST_PROCESSES):
                self._n_processes += 1
                threading.Thread(target=self._keep_a_process_busy, daemon=True).start()

    def _keep_a_process_busy(self) -> None:
        while group := self._take():
            # After a failure, a kernel is compiled at its first call, where the error can be seen.
            with suppress(Exception):
                subprocess_pool.call(partial(_compile, group.kernels))
            group.is_done.set()

    def _take(self) -> _KernelGroup | None:
        """Return the most urgent group that is left. If there is none, the process is given up."""
        with self._lock:
            for purpose in self._ordered:
                for group in self._groups:
                    if group.purpose == purpose and not group.is_taken:
                        group.is_taken = True
                        return group
            self._n_processes -= 1
            return None


def _compile(kernels: list[ListedKernel]) -> None:
    with without_collecting():  # Collecting would take nearly a tenth of numba's time.
        for kernel in kernels:
            kernel.load()


PRECOMPILER = Precompiler()


def compile_all() -> None:
    PRECOMPILER.start_on_all()
    PRECOMPILER.wait()
