"""Whether learners differ over several data sets, after Demšar (2006)."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from mlcore.evaluation.scores.unfinished import is_unfinished
from mlcore.support.errors import DataError
from mlcore.support.messages import named, quoted

__all__ = ["Ranking"]

ALPHA = 0.05
FEWEST_SETS = 5
"""With fewer, no test is made: one learner would win them all too often by chance alone."""

_DIGITS = 12  # Rounding errors must not break ties.


class Friedman(NamedTuple):
    statistic: float
    """Corrected for ties, as in SciPy."""
    uncorrected_statistic: float
    p: float


class Ranking:
    """Ranks the learners of a table with the columns `dataset`, `learner` and `metric`.

    The others are tested against `control`, or else against the best. A learner that lacks a score
    on some data set is left out, as is a data set that is unfinished, and `notices` says so.
    """

    def __init__(
        self, table: pd.DataFrame, metric: str, *, is_loss: bool, control: str | None = None
    ) -> None:
        self.metric, self.is_loss, self.notices = metric, is_loss, list[str]()
        scores = self._complete(_by_learner(self._finished(table), metric))
        self.scores = scores
        """Data sets x learners."""
        self.ranks = scores.round(_DIGITS).rank(axis=1, ascending=is_loss)
        self.mean_ranks = self.ranks.mean().sort_values(kind="stable")
        self.n_sets, self.n_learners = scores.shape
        if control is not None and control not in scores:
            raise DataError(
                f"{quoted(control)} is not among those ranked: {named(scores.columns, 99)}."
            )
        self.control = str(self.mean_ranks.index[0]) if control is None else control
        self.is_control_given = control is not None

    @property
    def has_enough_sets(self) -> bool:
        return self.n_sets >= FEWEST_SETS

    @cached_property
    def friedman(self) -> Friedman | None:
        """It takes enough data sets, and three learners."""
        if not self.has_enough_sets or (k := self.n_learners) < 3:
            return None
        plain = float(
            12 * self.n_sets / (k * (k + 1)) * ((self.mean_ranks - (k + 1) / 2) ** 2).sum()
        )
        if not plain:  # SciPy divides by 0 if all are tied throughout.
            return Friedman(0.0, 0.0, 1.0)
        test = stats.friedmanchisquare(*self.ranks.to_numpy().T)
        return Friedman(float(test.statistic), plain, float(test.pvalue))

    @property
    def critical_difference(self) -> float | None:
        """The gap in mean rank from the control that Bonferroni-Dunn's test finds significant."""
        if self.friedman is None:
            return None
        k = self.n_learners
        q = stats.norm.isf(ALPHA / (2 * (k - 1)))
        return float(q * math.sqrt(k * (k + 1) / (6 * self.n_sets)))

    @property
    def gaps(self) -> pd.Series:
        """The significant gaps in mean rank. One above 0 is in the control's favour."""
        gaps = self.mean_ranks - self.mean_ranks[self.control]
        if self.friedman is None or self.friedman.p >= ALPHA:
            return gaps[:0]
        return gaps[gaps.abs() >= self.critical_difference]

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The control's wins, ties and losses against each other learner, and Wilcoxon's test.

        `rank_sum_for` and `_against` are the control's. `p_holm` allows for the number of tests.
        """
        rivals = self.mean_ranks.index.drop(self.control)
        leads = self.scores[rivals].rsub(self.scores[self.control], axis=0).round(_DIGITS)
        leads *= -1 if self.is_loss else 1
        counts = {"wins": leads > 0, "ties": leads == 0, "losses": leads < 0}
        pairs = pd.DataFrame({name: flags.sum() for name, flags in counts.items()})
        if self.has_enough_sets:
            ranks = leads.abs().rank()
            pairs["rank_sum_for"] = (ranks * (1 + np.sign(leads)) / 2).sum()
            pairs["rank_sum_against"] = ranks.sum() - pairs["rank_sum_for"]
            pairs["p"] = [_wilcoxon(ranks[rival], leads[rival]) for rival in leads]
            pairs["p_holm"] = holm(pairs["p"])
        return pairs

    def _finished(self, table: pd.DataFrame) -> pd.DataFrame:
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

    def _complete(self, scores: pd.DataFrame) -> pd.DataFrame:
        if len(empty := scores.index[scores.isna().all(axis=1)]):
            self.notices.append(f"No learner has a score on {named(empty)}, which is left out.")
            scores = scores.drop(empty)
        for learner in scores.columns[scores.isna().any()]:
            lacking = named(scores.index[scores[learner].isna()])
            self.notices.append(f"{learner} is left out: it has no score on {lacking}.")
        scores = scores.dropna(axis=1)
        if scores.empty or scores.shape[1] < 2:
            need = f"Ranking needs two learners that have {quoted(self.metric)} on every data set."
            raise DataError(" ".join([need, *self.notices[:3]]))
        return scores


def holm(p: pd.Series) -> pd.Series:
    """Raise p-values by Holm's method, so that each can be held against ALPHA."""
    rising = p.sort_values()
    return (rising * np.arange(len(p), 0, -1)).cummax().clip(upper=1).reindex(p.index)


def _wilcoxon(ranks: pd.Series, leads: pd.Series) -> float:
    """Return the exact two-sided p. With ties, SciPy is slow or else approximate.

    A zero difference gives half of its rank to each side, and so moves neither.
    """
    halves = (2 * ranks).astype(int)
    chances = np.ones(1)  # Of each sum, if a coin decides whether a rank is in it.
    for rank in halves[leads != 0]:
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    lesser = min(halves[leads > 0].sum(), halves[leads < 0].sum())
    return min(1.0, 2 * float(chances[: lesser + 1].sum()))


def _by_learner(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    if len(again := table[table.duplicated(["dataset", "learner"])]):
        dataset, learner = again[["dataset", "learner"]].iloc[0]
        raise DataError(
            f"{quoted(learner)} has several rows for {quoted(dataset)}. Give one, such as the mean "
            "over folds: folds are not independent data sets."
        )
    scores = table.set_index(["dataset", "learner"])[metric].astype(float).unstack()
    return scores.reindex(index=table["dataset"].unique(), columns=table["learner"].unique())
