"""Searching a table for suspect labels, in the background. The result is not stored."""

import threading
from weakref import WeakValueDictionary

from mlcore.data.dataset import Dataset
from mlcore.evaluation.suspects.search import Suspect, SuspectSearch
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.subject import Subject


class LabelCheck(Batch):
    """A search's trials, and then the weighing of their outcomes, under a study's limits."""

    def __init__(self, search: SuspectSearch, queue: Queue, owner: str) -> None:
        super().__init__(search.trials, queue, owner)
        self._search = search
        self.suspects: list[Suspect] | None = None
        """The likeliest first, once the work is complete."""

    @property
    def is_complete(self) -> bool:
        return self.suspects is not None

    def _work(self) -> None:
        super()._work()
        self.suspects = self._search.suspects(self.outcomes)


_checks: WeakValueDictionary[tuple[str, Dataset, str | None], LabelCheck] = WeakValueDictionary()
"""By owner, table, and the column that groups its rows. Each lives as long as a tab holds it.

Equal readings are one `Dataset`, so a reload or another tab finds a check. Other readings don't.
"""
_lock = threading.Lock()


def found(subject: Subject, owner: str) -> LabelCheck | None:
    """Return an owner's check of just this data, if one was begun."""
    return _checks.get((owner, subject.data, subject.origin.by))


def begin(subject: Subject, queue: Queue, owner: str) -> LabelCheck:
    """Begin a check, or go on with the one that there is. A busy server may refuse."""
    check = found(subject, owner)
    if check is None:  # Dealing the folds takes a while, so it is done without the lock.
        check = LabelCheck(SuspectSearch(subject.data, subject.groups), queue, owner)
    with _lock:
        check = _checks.setdefault((owner, subject.data, subject.origin.by), check)
    if not check.is_complete:
        check.resume()
    return check
