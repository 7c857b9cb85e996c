"""What may be concluded from a ranking, in words. They hold users' text, as plain text."""

from collections.abc import Mapping

import pandas as pd

from mlcore.evaluation.scores.tables import p_text, score_text
from mlcore.evaluation.scores.unfinished import is_unfinished
from mlcore.evaluation.significance import FEWEST_SETS, Ranking
from mlcore.metrics.uncertainty import ALPHA
from mlcore.support.messages import counted, some
from mlcore.trials.measures import MEASURES, SPREAD, Measure

_ROUGH_BELOW = 10


def conclusions(ranking: Ranking) -> dict[str, str]:
    """Return a short paragraph under the title of each test that could be made."""
    said = {"Mean ranks": _of_ranks(ranking)}
    if ranking.friedman is not None:
        said["Friedman's test"] = _of_friedman(ranking)
        said["Critical difference"] = _of_gaps(ranking)
    if ranking.has_enough_sets:
        said["Wilcoxon's test"] = _of_pairs(ranking)
    return said


def leader(rows: pd.DataFrame, measure: str, titled: Mapping[str, Measure] = MEASURES) -> str:
    """Say who leads in one data set's rows of a comparison, and whether the lead is clear."""
    title, _, is_loss, _ = titled[measure]
    scored = rows.dropna(subset=measure).sort_values(measure, ascending=is_loss, kind="stable")
    if scored.empty:
        return ""
    first = scored.iloc[0]
    where = "so far" if is_unfinished(rows).any() else "on held-out folds"
    text = f"{first['learner']} has the best {title} {where}, {score_text(first, measure)}."
    if len(scored) == 1:
        return text
    second = scored.iloc[1]
    lead, spread = abs(first[measure] - second[measure]), scored[measure + SPREAD][:2].max()
    if lead == 0:
        return f"{text} {second['learner']} equals it."
    doubt = ", which is within the spread over folds" * bool(lead <= spread)
    return f"{text} Next is {second['learner']} with {score_text(second, measure)}{doubt}."


def _of_ranks(ranking: Ranking) -> str:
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


def _of_friedman(ranking: Ranking) -> str:
    assert ranking.friedman is not None
    statistic, _, p = ranking.friedman
    figures = f"χ² = {statistic:.2f}, p = {p_text(p)}"
    if p < ALPHA:
        text = f"The learners differ by more than chance ({figures}). It does not say which do."
    else:
        text = (
            f"Chance could explain these ranks ({figures}). That does not show that the learners "
            "are equally good."
        )
    rough = f" With fewer than {_ROUGH_BELOW} data sets, p is rough."
    return text + rough * (ranking.n_sets < _ROUGH_BELOW)


def _of_gaps(ranking: Ranking) -> str:
    assert ranking.friedman is not None
    text = (
        f"To count at the {ALPHA:.0%} level, a mean rank must be {ranking.critical_difference:.2f} "
        f"away from that of {ranking.control} (Bonferroni-Dunn). "
    )
    if ranking.friedman.p >= ALPHA:
        return text + "But Friedman's test found no difference, so no gap counts."
    return text + _verdict(ranking, ranking.gaps)


def _of_pairs(ranking: Ranking) -> str:
    pairs, n_tests = ranking.pairs, ranking.n_learners - 1
    leads = pairs["rank_sum_for"] - pairs["rank_sum_against"]
    if n_tests == 1:
        text = f"Weighing the sizes of the differences gives p = {p_text(pairs['p'].iloc[0])}. "
    else:
        text = f"This weighs the sizes of the differences, and allows for {n_tests} tests (Holm). "
    if n_tests * 2.0 ** (1 - ranking.n_sets) >= ALPHA:
        cure = "Add data sets" + ", or rank fewer learners" * (n_tests > 1)
        return text + (
            f"{ranking.n_sets} data sets are too few: even winning on all of them would not be "
            f"significant at {ALPHA:.0%}. {cure}."
        )
    return text + _verdict(ranking, leads[pairs["p_holm"] < ALPHA])


def _verdict(ranking: Ranking, leads: pd.Series) -> str:
    """Word the control's significant leads, of which those below 0 are its rivals'."""
    control, n_others = ranking.control, ranking.n_learners - 1 - len(leads)
    if leads.empty:
        rivals = "any other learner" if n_others > 1 else ranking.pairs.index[0]
        return f"{control} cannot be told apart from {rivals}, which does not make them equal."
    sides = {"better": leads.index[leads > 0], "worse": leads.index[leads < 0]}
    found = [f"{side} than {some(list(who), 99)}" for side, who in sides.items() if len(who)]
    text = f"{control} is {', and '.join(found)}."
    text += " It cannot be told apart from the rest." * bool(n_others)
    if not ranking.is_control_given and ranking.n_learners > 2:
        text += f" {control} was picked for ranking first, which flatters it."
    return text
