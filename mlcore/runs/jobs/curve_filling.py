"""Scoring, in spare time, the generations that a run had no time to score as it went."""

import time
from itertools import pairwise

from mlcore.evolution.edition import EDITION
from mlcore.runs.jobs.job import Job
from mlcore.runs.jobs.run import WATCH_SECONDS, Run
from mlcore.runs.jobs.side_studies import in_spare_time
from mlcore.runs.jobs.states import LEAVING
from mlcore.runs.record import Record, Resting
from mlcore.support import limits
from mlcore.support.checking_in import check_in

# Enough for every generation of a run on a sample, and for the steep part of a large run's curve.
MOST_SECONDS = 60.0
# A gap between equal scores may hide a bump, so it counts as if they differed by this much.
LEAST_RISE = 0.002
# After a live try, the browser needs the processor to draw it, and the next try often follows.
PAUSE_AFTER_TRY_SECONDS = 1.0


class CurveFiller(Job):
    """It works only while the run is at rest and somebody is looking at it."""

    def __init__(self, run: Run, asker: str) -> None:
        super().__init__(run.queue, asker)
        self._run = run

    @property
    def seconds_allowed(self) -> float:
        return min(MOST_SECONDS, limits.run_seconds())

    def _work(self) -> None:
        if self._run.record.is_try:
            self._idle(PAUSE_AFTER_TRY_SECONDS)
        while (generation := most_telling_gap(self._run.record)) is not None:
            check_in()
            self._run.history.fill_in(generation)

    def _obey(self) -> None:
        run = self._run
        is_watched = time.monotonic() - run.watched_at < WATCH_SECONDS
        if run.is_active or run.is_deleted or not is_watched:
            self.pause()
        super()._obey()

    def _resting_state(self) -> Resting | None:
        is_whole = most_telling_gap(self._run.record) is None
        return "finished" if is_whole else LEAVING.get(self.state)

    def _put_away(self, state: Resting) -> None:
        if not self._run.is_active:  # Or else it stores itself.
            self._run.save()


def fill_curve(run: Run, asker: str) -> CurveFiller | None:
    """Begin or go on filling in a resting run's curve. Return the job, if one is at work on it."""
    record = run.record
    # Today's selection would score an earlier release's generations differently from the others.
    if run.is_active or record.search != EDITION or most_telling_gap(record) is None:
        return None
    run.watch()
    filler = in_spare_time(run, "curve", record.generation, lambda: CurveFiller(run, asker))
    return filler if filler and filler.is_active else None


def most_telling_gap(record: Record) -> int | None:
    """Return the generation to score next: the middle of the gap that leaves most in doubt."""
    scores = record.curve(f"train_{record.settings.objective}")
    if scores and 0 not in scores:  # A live try may have scored only its last generations.
        return 0
    doubt = {
        (before + after) // 2: (after - before) * (abs(scores[after] - scores[before]) + LEAST_RISE)
        for before, after in pairwise(scores)
        if after - before > 1
    }
    return max(doubt, key=doubt.__getitem__, default=None)
