"""Sharing work among threads, and cutting it into slices between check-ins."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from joblib import effective_n_jobs

from mlcore.support.checking_in import Interrupted, check_in, checking_in, is_heard

Item = TypeVar("Item")
Result = TypeVar("Result")

# So that Stop acts at once. The second is about as much work, in the unit of `rule_work`.
_SECONDS_BETWEEN_CHECK_INS = 0.1
SLICE_WORK = 2 * 10**8


class Workers:
    """The threads of one fit: the caller's own, and `n_jobs - 1` helpers.

    `rule_work` is what it costs to score one rule: the rows, times the labels and the symbols of
    a genome.
    """

    def __init__(self, n_jobs: int | None = None, rule_work: int = 1) -> None:
        self.n_threads = effective_n_jobs(n_jobs)
        self.rule_work = rule_work
        # Threads start on first use, and end when this object is collected.
        self._helpers = ThreadPoolExecutor(max(1, self.n_threads - 1))

    @property
    def slice_size(self) -> int:
        """How many rules to go through between check-ins. Work that nobody hears is not cut."""
        return max(1, SLICE_WORK // self.rule_work) if is_heard() else sys.maxsize

    def slices(self, n_rules: int) -> Iterator[tuple[int, int]]:
        """Yield the start and the stop of each slice of some rules, and check in before each."""
        size = self.slice_size
        for start in range(0, n_rules, size):
            check_in()
            yield start, min(start + size, n_rules)

    def run(self, kernel: Callable[..., None], *arguments: Any, n_rules: int = 1) -> None:
        """Call a kernel once for each part of its work, which is as much as scoring `n_rules`.

        The kernel's last two arguments are `part` and `n_parts`.
        """
        n_parts = self.n_threads * (1 + n_rules // self.slice_size)
        self.map(lambda part: kernel(*arguments, part, n_parts), range(n_parts))

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Return the result of `work` for each item, in order. Each free thread takes the next.

        The work may call `map` itself. If the helpers are all busy, the caller does it alone.
        """
        waiting = deque(enumerate(items))
        results: list[Any] = [None] * len(items)

        def take_items() -> None:
            while True:
                try:
                    place, item = waiting.popleft()
                except IndexError:
                    return
                check_in()
                results[place] = work(item)

        n_helpers = min(self.n_threads, len(items)) - 1
        if n_helpers > 0:
            self._with_helpers(take_items, n_helpers)
        else:
            take_items()
        return results

    def _with_helpers(self, work: Callable[[], None], n_helpers: int) -> None:
        """Do some work here and in helpers. If it fails here, they end at their next check-in."""
        is_abandoned = threading.Event()

        def end_if_abandoned() -> None:
            if is_abandoned.is_set():
                raise Interrupted

        def help_out() -> None:
            with checking_in(end_if_abandoned):
                work()

        helping = [self._helpers.submit(help_out) for _ in range(n_helpers)]
        try:
            work()
            # A helper that is still busy elsewhere would find nothing left to do.
            helping = [future for future in helping if not future.cancel()]
            while wait(helping, _SECONDS_BETWEEN_CHECK_INS).not_done:
                check_in()
            for future in helping:
                future.result()
        except BaseException:
            is_abandoned.set()
            wait([future for future in helping if not future.cancel()])
            raise
