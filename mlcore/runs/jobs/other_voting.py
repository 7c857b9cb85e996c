"""Finding out, inside a run's training rows, whether the other voting would score better."""

from functools import partial
from typing import NamedTuple

from mlcore.evaluation.tuning.gaps import FEWEST_SEEDS
from mlcore.evaluation.tuning.sweeps import USUAL_SEEDS, QuickSweep
from mlcore.learners.registry import make_learner
from mlcore.runs.jobs import side_studies
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.run import OTHER_VOTING, Run
from mlcore.support.errors import DataError

OTHER = {"any": "weighted", "weighted": "any"}
# Nobody asked for these trials, so with more rows than this they take as few seeds as can tell.
FEW_ROWS = 5000
# A smaller gain is not worth a line on the page, even if it is real.
CLEAR_GAIN = 0.02


class Advice(NamedTuple):
    voting: str
    gain: float
    """By how much it beat the run's own voting, on the run's objective."""


def trying(run: Run, asker: str) -> Batch | None:
    """Return the trials of both votings, which are begun if need be. They use only spare time."""
    settings = run.record.settings
    if OTHER.get(settings.voting) not in settings.votings:
        return None
    try:
        return side_studies.in_spare_time(
            run, OTHER_VOTING, None, partial(_both_votings, run, asker)
        )
    except DataError:  # Too few rows.
        return None


def advice(run: Run, batch: Batch) -> Advice | None:
    """Advise the other voting if it wins clearly, and beyond chance as a sweep judges that."""
    if not batch.is_complete:
        return None
    gap = _sweep(run).gaps(0, batch.outcomes).get(1)
    if gap and gap.gain >= CLEAR_GAIN and gap.is_beyond_chance:
        return Advice(OTHER[run.record.settings.voting], gap.gain)
    return None


def _sweep(run: Run) -> QuickSweep:
    settings, subject = run.record.settings, run.subject
    return QuickSweep(
        learner=make_learner(run.record.learner, **vars(settings)),
        data=subject.data,
        split=subject.split,
        values={"voting": [settings.voting, OTHER[settings.voting]]},
        n_seeds=USUAL_SEEDS if len(subject.split.train) < FEW_ROWS else FEWEST_SEEDS,
        by=subject.by,
    )


def _both_votings(run: Run, asker: str) -> Batch:
    return side_studies.batch_of(run, _sweep(run).trials, asker)
