import os
import subprocess
import sys
from pathlib import Path

import pytest

import mlcore

KERNEL = """
from mlcore.kernels.compiling import kernel
from toy import parts

@kernel
def answer():
    return parts.double(21)

@kernel
def value_of(own):
    return own.value(1)
"""
PARTS = '''
from mlcore.kernels.compiling import method, routine
from typing import NamedTuple

HELP, FACTOR = "Some help", 2

@routine
def double(value):
    """Twice as much."""
    return FACTOR * value

class Up(NamedTuple):
    start: int

    @method
    def value(self, step):
        return self.start + step

class Down(NamedTuple):
    start: int

    @method
    def value(self, step):
        return self.start - step
'''


@pytest.fixture
def answer(tmp_path):
    """Call a toy kernel in a new process. Return its result, and whether it was compiled anew."""
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/main.py").write_text(KERNEL)
    paths = os.pathsep.join([str(tmp_path), str(Path(mlcore.__file__).parents[1])])
    places = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": paths}

    def call(parts=PARTS, name="answer", calls="f()", before=""):
        script = f"{before}\nfrom toy.main import parts, {name} as f; "
        script += f"print({calls}, len(f.stats.cache_misses))"
        (tmp_path / "toy/parts.py").write_text(parts)
        printed = subprocess.check_output([sys.executable, "-Bc", script], env=os.environ | places)
        return tuple(map(int, printed.split()))

    assert call() == (42, True)
    return call


def test_a_kernel_is_compiled_again_only_if_what_it_computes_has_changed(answer):
    assert answer(PARTS.replace("Some help", "Other help").replace("much", "many")) == (42, False)
    assert answer(PARTS.replace(", 2", ", 3")) == (63, True)
    assert answer(PARTS.replace("*", "+")) == (23, True)


def test_a_kernel_calls_the_method_of_the_tuple_that_it_is_given_as_that_now_reads(answer):
    both = "value_of", "f(parts.Up(5)), f(parts.Down(5))"
    assert [answer(PARTS, *both), answer(PARTS, *both)] == [(6, 4, 2), (6, 4, 0)]
    assert answer(PARTS.replace("- step", "- 3 * step"), *both) == (6, 2, 1)


def test_a_truncated_cache_file_is_rebuilt(answer, tmp_path):
    (file,) = tmp_path.rglob("*.nbc")
    os.truncate(file, file.stat().st_size // 2)
    assert [answer(), answer()] == [(42, True), (42, False)]


# Permissions would not stop root, which containers often run as.
READ_ONLY = """
import os, sys

def refuse_writing(event, arguments):
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        raise PermissionError("Read-only file system")

sys.addaudithook(refuse_writing)
"""


def test_a_read_only_cache_is_used_and_what_it_lacks_is_compiled(answer):
    assert answer(before=READ_ONLY) == (42, False)
    changed = PARTS.replace(", 2", ", 3")
    assert [answer(changed, before=READ_ONLY) for _ in range(2)] == [(63, True)] * 2


def test_the_engines_kernels_have_the_same_keys_in_every_process():
    script = (
        "import gc, numba, mlcore.learners.gc_trainer, mlcore.learners.probabilistic.node_models;"
        "from mlcore.kernels.cache import fingerprint;"
        "found = [o for o in gc.get_objects() if type(o) is numba.core.registry.CPUDispatcher];"
        "print(*sorted(fingerprint(kernel.py_func) for kernel in found))"
    )
    first, second = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(2))
    assert first.split() == second.split() != []
