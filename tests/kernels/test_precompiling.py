import subprocess
import sys
import threading
from pathlib import Path

import numba
import numpy as np
import pytest

from mlcore.kernels import bitsets
from mlcore.kernels.compiling import kernel
from mlcore.trials import subprocess_pool
from mlcore.warmup import precompiling
from mlcore.warmup.kernel_list import DEFAULT_RUN, LIST_FILE, ListedKernel, plain_type
from mlcore.warmup.precompiling import Precompiler

ROOT = Path(__file__).parents[2]


def test_the_list_has_just_the_kernels_that_the_learners_call():
    command = [sys.executable, "-m", "tests.kernels.listing", "--print"]
    called = subprocess.check_output(command, cwd=ROOT, text=True)
    assert called == LIST_FILE.read_text(encoding="utf-8"), "Run `make kernel-list`."


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    # A process that is left from another test would have another folder.
    monkeypatch.setattr(subprocess_pool, "_idle_processes", type(subprocess_pool._idle_processes)())


def listed(purpose, *dtypes):
    """A quick kernel, for each type of an array that does not matter here."""
    types = [[plain_type(numba.typeof(np.zeros((1, 1), dtype)))] for dtype in dtypes]
    return [ListedKernel(purpose, bitsets.__name__, "sets_by_row", each) for each in types]


def test_a_call_waits_for_another_process_and_compiles_nothing(empty_cache, monkeypatch):
    monkeypatch.setattr(precompiling, "listed_kernels", lambda: listed("sets", np.uint64))
    precompiler = Precompiler()
    precompiler.start()
    assert precompiler.progress() is None
    fresh = kernel(bitsets.sets_by_row.py_func)
    _, sets_of_rows = fresh(bitsets.pack(np.eye(3, dtype=bool)[::-1]))
    assert sets_of_rows.tolist() == [2, 1, 0]
    assert not fresh.stats.cache_misses
    assert precompiler.progress() is None


def test_what_is_awaited_goes_first_and_shows_its_progress(empty_cache, monkeypatch):
    kernels = listed(DEFAULT_RUN, np.int8) + listed("a", np.int16) + listed("b", np.int32)
    may_end, has_begun, compiled = threading.Event(), threading.Event(), []

    def compile_slowly(work):
        has_begun.set()
        may_end.wait()
        compiled.append(work.args[0][0].purpose)

    monkeypatch.setattr(precompiling, "listed_kernels", lambda: kernels)
    monkeypatch.setattr(precompiling, "MOST_PROCESSES", 1)
    monkeypatch.setattr(subprocess_pool, "call", compile_slowly)
    precompiler = Precompiler()
    precompiler.start_on_all()
    has_begun.wait()
    assert precompiler.progress() == (DEFAULT_RUN, 0)
    last = precompiler._groups[-1]
    with monkeypatch.context() as patch:
        patch.setattr(last.is_done, "wait", lambda: None)
        precompiler._wait_for(last)
    assert precompiler.progress() == ("b", 0)
    may_end.set()
    precompiler.wait()
    assert (compiled, precompiler.progress()) == ([DEFAULT_RUN, "b", "a"], None)
