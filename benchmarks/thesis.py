"""The thesis's comparison of learners, with our versions of them and its significance tests."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from benchmarks.protocol import by_set, load_set, measure_learner, print_table
from mlcore.evaluation.scores.tables import p_text
from mlcore.evaluation.significance import Ranking
from mlcore.trials.measures import MEASURES

SETS = ("emotions", "scene", "yeast", "genbase", "medical", "enron", "bibtex", "tmc2007-500")
"""The eight of the thesis's ten that we have. The first three are numeric."""
METRICS = ("hamming", "jaccard", "micro_precision", "micro_recall", "micro_f1")
CONTROLS = ("gc-k-published", "gc-k", "gc-k-weighted")
"""Each of these is ranked among the rivals, without the other two."""
RIVALS = ("br-gepclass", "lp-gepclass", "br-tree", "lp-tree", "rakel", "ml-knn", "clr", "bp-mll")
OPPONENTS = ("gc-1", "gep-mlc", "br-gepclass", "lp-gepclass")
"""The thesis also compares GC-k with each of these alone."""
LEARNERS = tuple(dict.fromkeys([*CONTROLS, *OPPONENTS, *RIVALS]))


def compare(folder: Path) -> None:
    sets = [load_set(folder, name) for name in SETS]
    results = {name: by_set(sets, measure_learner, name=name) for name in LEARNERS}
    micro_f1 = pd.DataFrame({name: found["micro_f1"] for name, found in results.items()}).T
    print_table(micro_f1.assign(mean=micro_f1.mean(axis=1)).rename_axis("micro-F1"))

    table = pd.concat(results, names=["learner", "dataset"]).reset_index()
    for control in CONTROLS:
        print_table(_mean_ranks(table, control))
    print_table(_duels(table))


def _ranking(table: pd.DataFrame, metric: str, control: str, rivals: Sequence[str]) -> Ranking:
    ranked = table[table["learner"].isin([control, *rivals])]
    return Ranking(ranked, metric, is_loss=MEASURES[metric].is_loss, control=control)


def _mean_ranks(table: pd.DataFrame, control: str) -> pd.DataFrame:
    """Rank one learner among the eight rivals. A star marks a significant gap from it."""
    columns = {}
    for metric in METRICS:
        ranking = _ranking(table, metric, control, RIVALS)
        assert ranking.friedman is not None
        cells = ranking.mean_ranks.map("{:.2f}".format)
        cells[ranking.gaps.index] += "*"
        cells["Friedman's p"] = p_text(ranking.friedman.p)
        columns[metric] = cells
    rows = [control, *RIVALS, "Friedman's p"]
    return pd.DataFrame(columns).reindex(rows).rename_axis("mean rank")


def _duels(table: pd.DataFrame) -> pd.DataFrame:
    """Count the sets that GC-k wins and loses against each opponent, with Wilcoxon's p."""

    def cell(metric: str, opponent: str) -> str:
        duel = _ranking(table, metric, "gc-k", [opponent]).pairs.iloc[0]
        return f"{duel['wins']:.0f}–{duel['losses']:.0f}, p {duel['p']:.3f}"

    columns = {metric: {name: cell(metric, name) for name in OPPONENTS} for metric in METRICS}
    return pd.DataFrame(columns).rename_axis("gc-k against")
