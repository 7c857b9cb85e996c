"""Sharing a kernel's work among threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from joblib import effective_n_jobs


class Workers:
    """Runs kernels whose last two arguments are `part` and `n_parts`."""

    def __init__(self, n_jobs: int | None) -> None:
        self.n_parts = effective_n_jobs(n_jobs)
        # Threads start on first use, and end when this object is collected.
        self._pool = ThreadPoolExecutor(max(1, self.n_parts - 1))

    def run(self, kernel: Callable[..., None], *arguments: Any) -> None:
        others = [
            self._pool.submit(kernel, *arguments, part, self.n_parts)
            for part in range(1, self.n_parts)
        ]
        kernel(*arguments, 0, self.n_parts)
        for other in others:
            other.result()
