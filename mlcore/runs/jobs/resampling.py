"""Learning a run's rules again on parts of its training rows, to see which of them recur."""

from dataclasses import replace

from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.run import Run
from mlcore.runs.jobs.side_studies import side_study
from mlcore.runs.jobs.studies import Study

N_RESAMPLES = 10  # "Found again in 7 of 10" is easy to read, and the report does not wait long.


def resampled(run: Run, generation: int, asker: str) -> Batch:
    """Return the work for a generation, which is begun if need be. A busy server may refuse."""

    def study() -> Study:
        settings = replace(run.record.settings_at(generation), generations=generation)
        learners = {"": (run.record.learner, vars(settings))}
        return Study("sweep", {"": run.subject}, learners, {"values": {}, "n_seeds": N_RESAMPLES})

    return side_study(run, "resampling", generation, study, asker)
