import platform
import subprocess
import sys

import pytest

FREEING = """
import sys, psutil
from mlcore.support.allocator import give_back_freed_memory
if sys.argv[1] == "with":
    give_back_freed_memory()
before = psutil.Process().memory_info().rss
bytes(20 * 2**20)  # Left to itself, glibc now takes any smaller block from its heap.
blocks = [b"x" * 4 * 2**20 for _ in range(25)]
del blocks[:-1]
print((psutil.Process().memory_info().rss - before) // 2**20)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Other allocators are left alone.")
def test_freed_arrays_go_back_to_the_system():
    def mebibytes_kept(how):
        return int(subprocess.check_output([sys.executable, "-c", FREEING, how]))

    assert mebibytes_kept("with") < 10 < 90 < mebibytes_kept("without")
