"""Learning a run's rules again on parts of its training rows, to see which of them recur."""

from dataclasses import replace

from mlcore.data.splits import as_dates
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.run import Run
from mlcore.runs.jobs.side_studies import side_study
from mlcore.runs.jobs.studies import Study

N_RESAMPLES = 10  # "Found again in 7 of 10" is easy to read.


def resampled(run: Run, generation: int, asker: str, n_conditions: int | None = None) -> Batch:
    """Return the work for a generation, which is begun if need be. A busy server may refuse.

    `n_conditions` is the size that a person picked, if any. A small rule set has other rules than
    a large one, so they would seldom be found again unless the resampled runs were as small.
    """

    def study() -> Study:
        settings = replace(run.record.settings_at(generation), generations=generation)
        if n_conditions:
            settings = replace(settings, max_conditions=n_conditions)
        learners = {"": (run.record.learner, vars(settings))}
        subject = run.subject
        if as_dates(subject.by) is not None:  # By date, every resample would have the same rows.
            subject = replace(subject, origin=replace(subject.origin, by=None))
        return Study("sweep", {"": subject}, learners, {"values": {}, "n_seeds": N_RESAMPLES})

    return side_study(run, "resampling", (generation, n_conditions), study, asker)
