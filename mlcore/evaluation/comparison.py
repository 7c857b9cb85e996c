"""Cross-validating several learners on several data sets, all on the same folds."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd
from sklearn.base import clone

from mlcore import metrics
from mlcore.data.dataset import Dataset
from mlcore.data.split_wording import about_folds
from mlcore.data.splits import Split, folds, most_folds
from mlcore.evaluation.scores.unfinished import UNFINISHED
from mlcore.learners.base import Learner, whole_row_notice
from mlcore.support.errors import DataError
from mlcore.support.messages import named, some
from mlcore.trials.measures import MEASURES, SPREAD, scored_metrics
from mlcore.trials.runner import Outcome, Trial, run_trials

__all__ = ["Comparison"]

MOST_TRIALS = 20_000
N_FOLDS = 5


class Comparison:
    """Each seed deals the folds anew, and seeds the learners.

    The time limit is for one fold. With None, the fits run in this process.

    `by` holds, under a data set's name, the groups or dates that its folds follow, as for
    `hold_out`. A data set with too few of those for `n_folds` gets as many folds as they allow.
    """

    def __init__(
        self,
        datasets: Mapping[str, Dataset],
        learners: Mapping[str, Learner],
        n_folds: int = N_FOLDS,
        seeds: Sequence[int] = (0,),
        time_limit: float | None = math.inf,
        deal: Callable[[Dataset, int, int], list[Split]] | None = None,
        by: Mapping[str, pd.Series | None] | None = None,
    ) -> None:
        if n_folds < 2:
            raise DataError(f"Cross-validation needs at least 2 folds, not {n_folds}.")
        if time_limit is not None and not time_limit > 0:
            raise DataError(f"The time limit must be above 0 seconds, not {time_limit:g}.")
        if not 0 < (count := len(datasets) * len(learners) * n_folds * len(seeds)) <= MOST_TRIALS:
            raise DataError(
                f"That makes {count:,} fits, but a comparison has 1 to {MOST_TRIALS:,}. "
                "Change the data sets, learners, folds or seeds."
            )
        self.by = dict(by or {})
        if unknown := self.by.keys() - datasets.keys():
            raise DataError(f"`by` names {named(sorted(unknown))}, which is not a data set here.")
        self.datasets, self.learners = dict(datasets), dict(learners)
        self.n_folds, self.seeds, self.time_limit = n_folds, seeds, time_limit
        self.trials: list[Trial] = []
        self._n_splits = dict.fromkeys(datasets, 0)
        """For each data set, the folds of all seeds together."""
        self._baselines: dict[int, dict[str, float]] = {}
        for name, data in datasets.items():
            if (rows := data.annotated.sum()) < n_folds:
                raise DataError(f"{n_folds} folds need as many labelled rows. {name} has {rows}.")
            for seed in seeds:
                seeded = [clone(each).set_params(random_state=seed) for each in learners.values()]
                splits = deal(data, n_folds, seed) if deal else self._folds(name, seed)
                self._n_splits[name] += len(splits)
                self.trials += [
                    Trial(learner, data, split, time_limit, (name, title))
                    for split in splits
                    for title, learner in zip(learners, seeded, strict=True)
                ]

    def run(self, n_jobs: int | None = None, scheduler: str | None = None) -> pd.DataFrame:
        """Run every trial, and return the table."""
        return self.table(dict(run_trials(self.trials, n_jobs, scheduler)))

    def table(self, outcomes: Mapping[int, Outcome]) -> pd.DataFrame:
        """Give each data set and learner a row of means and spreads, over the `folds` that are in.

        `outcomes` are by their trials' places. A cell with an `error` has no scores. While folds
        are still to come, a last column `unfinished` says how far each such row has got.
        """
        cells = defaultdict(list)
        for place in sorted(outcomes):
            cells[self.trials[place].cell].append(outcomes[place])
        scored = {name: scored_metrics(data) for name, data in self.datasets.items()}
        rows = [
            {"dataset": name, "learner": title, **_summary(cells[name, title], scored[name])}
            for name in self.datasets
            for title in self.learners
        ]
        spreads = [measure + SPREAD for measure in MEASURES]
        columns = ["dataset", "learner", *MEASURES, *spreads, "folds", "error"]
        table = pd.DataFrame(rows, columns=columns)
        n_planned = table["dataset"].map(self._n_splits)
        has_ended = (table["folds"] == n_planned) | (table["error"] != "")
        if not has_ended.all():
            progress = table["folds"].astype(str) + " of " + n_planned.astype(str) + " folds"
            table[UNFINISHED] = progress.mask(has_ended, "")
        return table

    def baseline_scores(self, place: int) -> dict[str, float]:
        """Return the baselines on a trial's held-out rows."""
        if place not in self._baselines:
            data, split = self.trials[place].data, self.trials[place].split
            self._baselines[place] = metrics.baseline_scores(
                data.Y.to_numpy(), *split, data.weights
            )
        return self._baselines[place]

    def about_folds(self) -> list[str]:
        """Say how the folds were made, once for all the data sets where that was the same."""
        names_of = defaultdict(list)
        for name, data in self.datasets.items():
            n_folds = math.ceil(self._n_splits[name] / len(self.seeds))
            names_of[about_folds(data, self.by.get(name), n_folds)].append(name)
        if len(names_of) == 1:
            return list(names_of)
        return [f"{some(names)}: {how}" for how, names in names_of.items()]

    def _folds(self, name: str, seed: int) -> list[Split]:
        return _folds_up_to(self.datasets[name], self.n_folds, seed, self.by.get(name))


def _folds_up_to(data: Dataset, n_folds: int, seed: int, by: pd.Series | None) -> list[Split]:
    return folds(data, min(n_folds, most_folds(data, by)), seed, by)


def whole_row_notices(
    datasets: Mapping[str, Dataset], learners: Mapping[str, Learner]
) -> list[str]:
    if not (titles := [title for title, each in learners.items() if each.needs_whole_rows]):
        return []
    return [
        f"On {name}, {notice}"
        for name, data in datasets.items()
        if (notice := whole_row_notice(named(titles), data.labelled, data.annotated))
    ]


def of_one(
    learner: Learner, data: Dataset, by: pd.Series | None, n_folds: int = N_FOLDS
) -> Comparison:
    """Cross-validate a learner under its own seed, on folds that are the same for every seed.

    `by` is as for `hold_out`.
    """
    return Comparison(
        {data.name: data},
        {"": learner},
        n_folds,
        [learner.random_state],
        time_limit=None,
        deal=lambda data, n_folds, _: _folds_up_to(data, n_folds, 0, by),
        by={data.name: by},
    )


def fold_table(comparison: Comparison, outcomes: Mapping[int, Outcome]) -> pd.DataFrame:
    """Give one learner's measures a row each: the mean, the spread and the baseline's mean."""
    row = comparison.table(outcomes).iloc[0]
    baselines = [comparison.baseline_scores(place) for place in outcomes]
    figures = {name: (row[name], row[name + SPREAD]) for name in MEASURES}
    table = pd.DataFrame(figures, ["mean", "spread"]).T
    return table.assign(baseline=pd.DataFrame(baselines).mean())


def failures(table: pd.DataFrame) -> list[str]:
    failed = table.loc[table["error"] != "", ["learner", "dataset", "error"]]
    return [f"{learner} on {name}. {error}" for learner, name, error in failed.to_numpy()]


def _summary(outcomes: list[Outcome], names: Sequence[str]) -> dict[Any, Any]:
    error = next((outcome.error for outcome in outcomes if outcome.error), "")
    if error or not outcomes:
        return {"folds": 0, "error": error}
    found = pd.DataFrame([o.scores | {"size": o.size, "seconds": o.seconds} for o in outcomes])
    found = found.reindex(columns=[*names, "size", "seconds"])  # Stored outcomes may have others.
    means, spreads = found.mean().to_dict(), found.std().add_suffix(SPREAD).to_dict()
    return {**means, **spreads, "folds": len(found), "error": ""}
