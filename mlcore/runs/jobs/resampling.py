"""Learning a run's rules again on parts of its training rows, to see which of them recur."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.run import Run
from mlcore.runs.storage.studies import Study

N_RESAMPLES = 10

_latest = WeakKeyDictionary[Run, tuple[int, Batch]]()


def resampled(run: Run, generation: int, asker: str) -> Batch:
    """Return the work for a generation, which is begun if need be. A busy server may refuse."""
    known, batch = _latest.get(run, (None, None))
    if batch is None or known != generation:
        if batch:
            batch.give_way()
        settings = replace(run.record.settings_at(generation), generations=generation)
        learners = {"": (run.record.learner, vars(settings))}
        study = Study("sweep", {"": run.subject}, learners, {"values": {}, "n_seeds": N_RESAMPLES})
        batch = Batch(study.plan.trials(), run.queue, asker)
        batch.resume()
        _latest[run] = generation, batch
    return batch
