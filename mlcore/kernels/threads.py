"""Sharing a kernel's work among threads, and cutting it into slices between check-ins."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from joblib import effective_n_jobs

from mlcore.support.checking_in import check_in, is_heard

SLICE_WORK = 2 * 10**8
"""Of the order of a tenth of a second, counted as `rule_work` is."""


class Workers:
    """Runs kernels whose last two arguments are `part` and `n_parts`.

    `rule_work` is what one rule costs: the rows, times the labels and its genome's symbols.
    """

    def __init__(self, n_jobs: int | None, rule_work: int = 1) -> None:
        self._n_threads, self._rule_work = effective_n_jobs(n_jobs), rule_work
        # Threads start on first use, and end when this object is collected.
        self._pool = ThreadPoolExecutor(max(1, self._n_threads - 1))

    @property
    def slice_size(self) -> int:
        """How many rules to go through between check-ins. Work that nobody hears is not cut."""
        return max(1, SLICE_WORK // self._rule_work) if is_heard() else sys.maxsize

    def run(self, kernel: Callable[..., None], *arguments: Any, n_rules: int = 1) -> None:
        """Do all of a kernel's work, which is as much as scoring `n_rules`."""
        n_parts = self._n_threads * (1 + n_rules // self.slice_size)
        for first in range(0, n_parts, self._n_threads):
            check_in()
            others = [
                self._pool.submit(kernel, *arguments, part, n_parts)
                for part in range(first + 1, first + self._n_threads)
            ]
            kernel(*arguments, first, n_parts)
            for other in others:
                other.result()
