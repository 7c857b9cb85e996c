"""Whether learners differ over several data sets, after Demšar (2006)."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from mlcore.evaluation.scores.unfinished import is_unfinished
from mlcore.metrics.uncertainty import ALPHA, SCORE_DIGITS, holm
from mlcore.support.errors import DataError
from mlcore.support.messages import named, quoted

__all__ = ["Ranking"]

# With fewer, no test is made: one learner would win them all too often by chance alone.
FEWEST_SETS = 5


class Friedman(NamedTuple):
    statistic: float
    """Chi-squared, corrected for ties."""
    uncorrected_statistic: float
    """As Demšar and the thesis give it. `rulescope rank --json` reports it."""
    p: float


class Ranking:
    """Ranks the learners of a table with the columns `dataset`, `learner` and `metric`.

    The others are tested against `control`, or else against the best. A learner that lacks a score
    on some data set is left out, as is a data set that is unfinished, and `notices` says so.

    `scores` and `ranks` have a row for each data set and a column for each learner. The best rank
    is 1, and `mean_ranks` begins with the best.
    """

    def __init__(
        self, table: pd.DataFrame, metric: str, *, is_loss: bool, control: str | None = None
    ) -> None:
        self.metric = metric
        self.is_loss = is_loss
        self.notices: list[str] = []
        finished = self._without_unfinished(table)
        self.scores = self._without_gaps(_scores_by_learner(finished, metric))
        self.n_sets, self.n_learners = self.scores.shape
        self.ranks = self.scores.round(SCORE_DIGITS).rank(axis=1, ascending=is_loss)
        self.mean_ranks = self.ranks.mean().sort_values(kind="stable")
        if control is not None and control not in self.scores:
            ranked = named(self.scores.columns, self.n_learners)
            raise DataError(f"{quoted(control)} is not among those ranked: {ranked}.")
        self.control = str(self.mean_ranks.index[0]) if control is None else control
        self.is_control_given = control is not None

    @property
    def has_enough_sets(self) -> bool:
        return self.n_sets >= FEWEST_SETS

    @cached_property
    def friedman(self) -> Friedman | None:
        """Friedman's test of whether any learners differ. It takes three, and enough data sets."""
        if not self.has_enough_sets or self.n_learners < 3:
            return None
        deviations = self.ranks.to_numpy() - (self.n_learners + 1) / 2
        between_learners = np.sum(deviations.sum(axis=0) ** 2)
        if not between_learners:  # If all are tied throughout, the divisor below is 0 too.
            return Friedman(statistic=0.0, uncorrected_statistic=0.0, p=1.0)
        degrees_of_freedom = self.n_learners - 1
        # Ties lessen the ranks' spread. To correct for them is to divide by the actual one.
        spread = np.sum(deviations**2)
        spread_without_ties = self.n_sets * (self.n_learners**3 - self.n_learners) / 12
        statistic = float(degrees_of_freedom * between_learners / spread)
        return Friedman(
            statistic=statistic,
            uncorrected_statistic=float(statistic * spread / spread_without_ties),
            p=float(chdtrc(degrees_of_freedom, statistic)),
        )

    @property
    def critical_difference(self) -> float | None:
        """The gap in mean rank from the control that Bonferroni-Dunn's test finds significant."""
        if self.friedman is None:
            return None
        n_rivals = self.n_learners - 1
        least_z = -ndtri(ALPHA / (2 * n_rivals))
        standard_error = math.sqrt(self.n_learners * (self.n_learners + 1) / (6 * self.n_sets))
        return float(least_z * standard_error)

    @property
    def gaps(self) -> pd.Series:
        """The significant gaps in mean rank, by learner. One above 0 is in the control's favour."""
        gaps = self.mean_ranks - self.mean_ranks[self.control]
        if self.friedman is None or self.friedman.p >= ALPHA:
            return gaps.head(0)
        return gaps[gaps.abs() >= self.critical_difference]

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The control's wins, ties and losses against each other learner, and Wilcoxon's test.

        `rank_sum_for` and `_against` are the control's. `p_holm` allows for the number of tests.
        """
        rivals = self.mean_ranks.index.drop(self.control)
        leads = self.scores[rivals].rsub(self.scores[self.control], axis=0).round(SCORE_DIGITS)
        if self.is_loss:
            leads = -leads
        pairs = pd.DataFrame(
            {"wins": (leads > 0).sum(), "ties": (leads == 0).sum(), "losses": (leads < 0).sum()}
        )
        if self.has_enough_sets:
            ranks = leads.abs().rank()
            share_won = (1 + np.sign(leads)) / 2  # A tie gives half of its rank to each side.
            pairs["rank_sum_for"] = (ranks * share_won).sum()
            pairs["rank_sum_against"] = ranks.sum() - pairs["rank_sum_for"]
            pairs["p"] = [_wilcoxon_p(ranks[rival], leads[rival]) for rival in rivals]
            pairs["p_holm"] = holm(pairs["p"])
        return pairs

    def _without_unfinished(self, table: pd.DataFrame) -> pd.DataFrame:
        """Keep the data sets on which every learner has ended, and so has the same folds in."""
        left_out = table.loc[is_unfinished(table), "dataset"].unique()
        if not len(left_out):
            return table
        finished = table[~table["dataset"].isin(left_out)]
        if finished.empty:
            raise DataError(
                "This comparison is unfinished. Ranks need a data set on which every learner has "
                "ended."
            )
        self.notices.append(
            f"This comparison is unfinished, so the ranks leave out {named(left_out)}."
        )
        return finished

    def _without_gaps(self, scores: pd.DataFrame) -> pd.DataFrame:
        """Drop the data sets that have no score, and then the learners that lack any."""
        unscored = scores.index[scores.isna().all(axis=1)]
        if len(unscored):
            self.notices.append(f"No learner has a score on {named(unscored)}, which is left out.")
            scores = scores.drop(unscored)
        for learner in scores.columns[scores.isna().any()]:
            lacking = named(scores.index[scores[learner].isna()])
            self.notices.append(f"{learner} is left out: it has no score on {lacking}.")
        scores = scores.dropna(axis=1)
        if scores.empty or scores.shape[1] < 2:
            need = f"Ranking needs two learners that have {quoted(self.metric)} on every data set."
            raise DataError(" ".join([need, *self.notices[:3]]))
        return scores


def _wilcoxon_p(ranks: pd.Series, leads: pd.Series) -> float:
    """Return the exact two-sided p. With ties, SciPy's test is slow or else approximate.

    Both series have a value for each data set. A lead of 0 gives half of its rank to each side, and
    so moves neither.
    """
    doubled_ranks = (2 * ranks).astype(int)  # Tied ranks may end in .5, and these are indexes.
    chance_of_sum = np.ones(1)  # If a coin decides whether each rank is in the sum.
    for rank in doubled_ranks[leads != 0]:
        without_rank = np.pad(chance_of_sum, (0, rank))
        with_rank = np.pad(chance_of_sum, (rank, 0))
        chance_of_sum = (without_rank + with_rank) / 2
    lesser_sum = min(doubled_ranks[leads > 0].sum(), doubled_ranks[leads < 0].sum())
    return min(1.0, 2 * float(chance_of_sum[: lesser_sum + 1].sum()))


def _scores_by_learner(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return a row for each data set and a column for each learner, in the table's order."""
    repeated = table[table.duplicated(["dataset", "learner"])]
    if len(repeated):
        dataset, learner = repeated[["dataset", "learner"]].iloc[0]
        raise DataError(
            f"{quoted(learner)} has several rows for {quoted(dataset)}. Give one, such as the mean "
            "over folds: folds are not independent data sets."
        )
    scores = table.set_index(["dataset", "learner"])[metric].astype(float).unstack()
    return scores.reindex(index=table["dataset"].unique(), columns=table["learner"].unique())
