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

# All trials are planned in memory at the start. This stops a slip of the finger from filling it.
MOST_TRIALS = 20_000
# As in scikit-learn's cross-validation.
N_FOLDS = 5


class Comparison:
    """Each seed deals the folds anew, and seeds the learners.

    The time limit is for one fold. With None, the fits run in this process.

    `by` holds, under a data set's name, the groups or dates that its folds follow, as for
    `hold_out`. A data set with too few of those for `n_folds` gets as many folds as they allow.

    `deal` makes the folds in place of that, from a data set, the number of folds and a seed.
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
        n_trials = len(datasets) * len(learners) * n_folds * len(seeds)
        if not 0 < n_trials <= MOST_TRIALS:
            raise DataError(
                f"That makes {n_trials:,} fits, but a comparison has 1 to {MOST_TRIALS:,}. "
                "Change the data sets, learners, folds or seeds."
            )
        self.datasets = dict(datasets)
        self.learners = dict(learners)
        self.seeds = seeds
        self._by = dict(by or {})
        if unknown := self._by.keys() - datasets.keys():
            raise DataError(f"`by` names {named(sorted(unknown))}, which is not a data set here.")

        self.trials: list[Trial] = []
        """By data set, seed, fold and learner. A trial's `cell` names its data set and learner."""
        self._n_splits = dict.fromkeys(datasets, 0)
        """For each data set, the folds of all seeds together."""
        self._baselines: dict[int, dict[str, float]] = {}
        for name, data in datasets.items():
            n_rows = data.annotated.sum()
            if n_rows < n_folds:
                raise DataError(f"{n_folds} folds need as many labelled rows. {name} has {n_rows}.")
            for seed in seeds:
                if deal is None:
                    splits = _folds_up_to(data, n_folds, seed, self._by.get(name))
                else:
                    splits = deal(data, n_folds, seed)
                self._add_trials(name, splits, seed, time_limit)

    def _add_trials(
        self, name: str, splits: list[Split], seed: int, time_limit: float | None
    ) -> None:
        seeded = {
            title: clone(learner).set_params(random_state=seed)
            for title, learner in self.learners.items()
        }
        data = self.datasets[name]
        self._n_splits[name] += len(splits)
        self.trials += [
            Trial(learner, data, split, time_limit=time_limit, cell=(name, title))
            for split in splits
            for title, learner in seeded.items()
        ]

    def run(self, n_jobs: int | None = None, scheduler: str | None = None) -> pd.DataFrame:
        """Run every trial, and return the table."""
        return self.table(dict(run_trials(self.trials, n_jobs, scheduler)))

    def table(self, outcomes: Mapping[int, Outcome]) -> pd.DataFrame:
        """Give each data set and learner a row of means and spreads, over the `folds` that ended.

        `outcomes` are by their trials' places. A cell with an `error` has no scores. While folds
        are still to come, a last column `unfinished` says how far each such row has got.
        """
        outcomes_by_cell = defaultdict(list)
        for place in sorted(outcomes):
            outcomes_by_cell[self.trials[place].cell].append(outcomes[place])
        rows = []
        for name, data in self.datasets.items():
            metric_names = scored_metrics(data)
            for title in self.learners:
                summary = _summary(outcomes_by_cell[name, title], metric_names)
                rows.append({"dataset": name, "learner": title, **summary})
        spreads = [measure + SPREAD for measure in MEASURES]
        columns = ["dataset", "learner", *MEASURES, *spreads, "folds", "error"]
        table = pd.DataFrame(rows, columns=columns)
        n_planned = table["dataset"].map(self._n_splits)
        has_ended = (table["folds"] == n_planned) | (table["error"] != "")
        if not has_ended.all():
            progress = table["folds"].astype(str) + " of " + n_planned.astype(str) + " folds done"
            table[UNFINISHED] = progress.mask(has_ended, "")
        return table

    def baseline_scores(self, place: int) -> dict[str, float]:
        """Return the baselines on a trial's held-out rows."""
        if place not in self._baselines:
            data, split = self.trials[place].data, self.trials[place].split
            self._baselines[place] = metrics.baseline_scores(
                data.Y.to_numpy(), split.train, split.test, data.weights
            )
        return self._baselines[place]

    def about_folds(self) -> list[str]:
        """Say how the folds were made, once for all the data sets where that was the same."""
        names_by_method = defaultdict(list)
        for name, data in self.datasets.items():
            n_folds = math.ceil(self._n_splits[name] / len(self.seeds))
            names_by_method[about_folds(data, self._by.get(name), n_folds)].append(name)
        if len(names_by_method) == 1:
            return list(names_by_method)
        return [f"{some(names)}: {method}" for method, names in names_by_method.items()]


def _folds_up_to(data: Dataset, n_folds: int, seed: int, by: pd.Series | None) -> list[Split]:
    return folds(data, min(n_folds, most_folds(data, by)), seed, by)


def whole_row_notices(
    datasets: Mapping[str, Dataset], learners: Mapping[str, Learner]
) -> list[str]:
    """Say where some learners must do without the rows whose labels are only partly known."""
    titles = [title for title, learner in learners.items() if learner.needs_whole_rows]
    if not titles:
        return []
    return [
        f"On {name}, {notice}"
        for name, data in datasets.items()
        if (notice := whole_row_notice(named(titles), data.labelled, data.annotated))
    ]


def cross_validation_of(
    learner: Learner, data: Dataset, by: pd.Series | None, n_folds: int = N_FOLDS
) -> Comparison:
    """Cross-validate a learner under its own seed, on folds that are the same for every seed.

    `by` is as for `hold_out`.
    """
    return Comparison(
        datasets={data.name: data},
        learners={"": learner},
        n_folds=n_folds,
        seeds=[learner.random_state],
        time_limit=None,
        deal=lambda data, n_folds, _: _folds_up_to(data, n_folds, seed=0, by=by),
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
    """Say, for each cell of a comparison's table that has no scores, what went wrong."""
    failed = table.loc[table["error"] != "", ["learner", "dataset", "error"]]
    return [f"{learner} on {name}. {error}" for learner, name, error in failed.to_numpy()]


def _summary(outcomes: list[Outcome], metric_names: Sequence[str]) -> dict[Any, Any]:
    """Return one cell's row of the table, without its names."""
    error = next((outcome.error for outcome in outcomes if outcome.error), "")
    if error or not outcomes:
        return {"folds": 0, "error": error}
    by_fold = pd.DataFrame(
        [
            outcome.scores | {"size": outcome.size, "seconds": outcome.seconds}
            for outcome in outcomes
        ]
    )
    # Stored outcomes may have other metrics too.
    by_fold = by_fold.reindex(columns=[*metric_names, "size", "seconds"])
    means = by_fold.mean().to_dict()
    spreads = by_fold.std().add_suffix(SPREAD).to_dict()
    return {**means, **spreads, "folds": len(by_fold), "error": ""}
