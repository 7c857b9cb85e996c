"""What may be concluded from a ranking, in words. They hold users' text, as plain text."""

from collections.abc import Mapping

import pandas as pd

from mlcore.evaluation.scores.tables import p_text, score_text
from mlcore.evaluation.scores.unfinished import is_unfinished
from mlcore.evaluation.significance import FEWEST_SETS, Ranking
from mlcore.metrics.uncertainty import ALPHA
from mlcore.support.messages import counted, some
from mlcore.trials.measures import MEASURES, SPREAD, Measure

# Demšar (2006) trusts the chi-squared approximation of Friedman's test from about so many sets.
_ROUGH_BELOW = 10


def conclusions(ranking: Ranking) -> dict[str, str]:
    """Return a short paragraph under the title of each test that could be made."""
    paragraphs = {"Mean ranks": _about_ranks(ranking)}
    if ranking.friedman is not None:
        paragraphs["Friedman's test"] = _about_friedman(ranking)
        paragraphs["Critical difference"] = _about_critical_difference(ranking)
    if ranking.has_enough_sets:
        paragraphs["Wilcoxon's test"] = _about_wilcoxon(ranking)
    return paragraphs


def leader(rows: pd.DataFrame, measure: str, titled: Mapping[str, Measure] = MEASURES) -> str:
    """Say who leads in one data set's rows of a comparison, and whether the lead is clear."""
    title, is_loss = titled[measure].title, titled[measure].is_loss
    scored = rows.dropna(subset=measure).sort_values(measure, ascending=is_loss, kind="stable")
    if scored.empty:
        return ""
    first = scored.iloc[0]
    where = "so far" if is_unfinished(rows).any() else "on held-out folds"
    text = f"{first['learner']} has the best {title} {where}, {score_text(first, measure)}."
    if len(scored) == 1:
        return text
    second = scored.iloc[1]
    lead = abs(first[measure] - second[measure])
    spread = scored[measure + SPREAD].head(2).max()
    if lead == 0:
        return f"{text} {second['learner']} equals it."
    doubt = ", which is within the spread over folds" if lead <= spread else ""
    return f"{text} Next is {second['learner']} with {score_text(second, measure)}{doubt}."


def _about_ranks(ranking: Ranking) -> str:
    ranks, sets = ranking.mean_ranks, counted(ranking.n_sets, "data set")
    first = list(ranks.index[ranks == ranks.iloc[0]])
    text = (
        f"{some(first)} {'has' if len(first) == 1 else 'share'} the best mean rank over {sets}, "
        f"{ranks.iloc[0]:.2f} among {ranking.n_learners} learners. "
    )
    if ranking.has_enough_sets:
        return text + "Ranks say who wins, and not by how much."
    return text + (
        f"Too few data sets for a test, which needs at least {FEWEST_SETS}, and better "
        f"{_ROUGH_BELOW}. These ranks may not hold on other data."
    )


def _about_friedman(ranking: Ranking) -> str:
    assert ranking.friedman is not None
    test = ranking.friedman
    figures = f"χ² = {test.statistic:.2f}, p = {p_text(test.p)}"
    if test.p < ALPHA:
        text = f"The learners differ by more than chance ({figures}). It does not say which do."
    else:
        text = (
            f"Chance could explain these ranks ({figures}). That does not show that the learners "
            "are equally good."
        )
    if ranking.n_sets < _ROUGH_BELOW:
        text += f" With fewer than {_ROUGH_BELOW} data sets, p is rough."
    return text


def _about_critical_difference(ranking: Ranking) -> str:
    assert ranking.friedman is not None
    text = (
        f"To count at the {ALPHA:.0%} level, a mean rank must be {ranking.critical_difference:.2f} "
        f"away from that of {ranking.control} (Bonferroni-Dunn). "
    )
    if ranking.friedman.p >= ALPHA:
        return text + "But Friedman's test found no difference, so no gap counts."
    return text + _who_is_better(ranking, ranking.gaps)


def _about_wilcoxon(ranking: Ranking) -> str:
    pairs, n_tests = ranking.pairs, ranking.n_learners - 1
    leads = pairs["rank_sum_for"] - pairs["rank_sum_against"]
    if n_tests == 1:
        text = f"Weighing the sizes of the differences gives p = {p_text(pairs['p'].iloc[0])}. "
    else:
        text = f"This weighs the sizes of the differences, and allows for {n_tests} tests (Holm). "
    p_of_winning_all = 2.0 ** (1 - ranking.n_sets)
    if n_tests * p_of_winning_all >= ALPHA:
        cure = "Add data sets, or rank fewer learners" if n_tests > 1 else "Add data sets"
        return text + (
            f"{ranking.n_sets} data sets are too few: even winning on all of them would not be "
            f"significant at {ALPHA:.0%}. {cure}."
        )
    return text + _who_is_better(ranking, leads[pairs["p_holm"] < ALPHA])


def _who_is_better(ranking: Ranking, leads: pd.Series) -> str:
    """Word the control's significant leads, of which those below 0 are its rivals'."""
    control = ranking.control
    n_others = ranking.n_learners - 1 - len(leads)
    if leads.empty:
        rivals = "any other learner" if n_others > 1 else ranking.pairs.index[0]
        return f"{control} cannot be told apart from {rivals}, which does not make them equal."
    sides = {"better": leads.index[leads > 0], "worse": leads.index[leads < 0]}
    clauses = [
        f"{side} than {some(list(names), len(names))}"
        for side, names in sides.items()
        if len(names)
    ]
    text = f"{control} is {', and '.join(clauses)}."
    if n_others:
        text += " It cannot be told apart from the rest."
    if not ranking.is_control_given and ranking.n_learners > 2:
        text += f" {control} was picked for ranking first, which flatters it."
    return text
