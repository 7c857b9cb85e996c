"""Rerun the thesis's comparison of learners. The result is Markdown tables."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import protocol
from mlcore import load_dataset
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.evaluation.comparison import Comparison
from mlcore.evaluation.scores.tables import p_text
from mlcore.evaluation.significance import Ranking
from mlcore.learners.specs import learner_of
from mlcore.trials.checkpoint import Checkpoint
from mlcore.trials.measures import MEASURES

NUMERIC = ("emotions", "scene", "yeast")
SETS = (*NUMERIC, "genbase", "medical", "enron", "bibtex", "tmc2007-500")
METRICS = ("hamming", "jaccard", "micro_precision", "micro_recall", "micro_f1")
RIVALS = ("br-gepclass", "lp-gepclass", "br-tree", "lp-tree", "rakel", "ml-knn", "clr", "bp-mll")
PUBLISHED_1 = "gc-k-published:consequents=single"
RULES = ("gc-k", "gc-k-published", "gc-k:voting=weighted", "gc-k:objective=hamming")
CONTROLS = (*RULES, "gep-mlc", "gep-mlc-published")
LEARNERS = (*CONTROLS, "gc-1", PUBLISHED_1, *RIVALS, "br-logistic", "constant")
DUELS = (
    ("gc-k", "gc-1"),
    ("gc-k-published", PUBLISHED_1),
    ("gc-k", "br-gepclass"),
    ("gc-k", "lp-gepclass"),
    ("gc-k", "gep-mlc"),
)


def protocol_folds(data: Dataset, *_: int) -> list[Split]:
    held = (fold.held for fold in protocol.folds(data))
    return [Split(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held]


def ranking(table: pd.DataFrame, metric: str, control: str, rivals: Sequence[str]) -> Ranking:
    own = table[table["learner"].isin([control, *rivals])]
    return Ranking(own, metric, is_loss=MEASURES[metric].is_loss, control=control)


def scores(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    wide = table.pivot(index="learner", columns="dataset", values=metric)
    wide = wide.reindex(index=table["learner"].unique(), columns=table["dataset"].unique())
    return wide.assign(mean=wide.mean(axis=1, skipna=False)).rename_axis(index=metric)


def standing(table: pd.DataFrame, control: str) -> pd.DataFrame:
    """Rank one learner among the thesis's eight rivals. A star marks a significant gap from it."""
    columns = {}
    for metric in METRICS:
        found = ranking(table, metric, control, RIVALS)
        assert found.friedman is not None
        ranks = found.mean_ranks.items()
        columns[metric] = {name: f"{rank:.2f}" + "*" * (name in found.gaps) for name, rank in ranks}
        columns[metric]["Friedman's p"] = p_text(found.friedman.p)
    return (
        pd.DataFrame(columns).reindex([control, *RIVALS, "Friedman's p"]).rename_axis("mean rank")
    )


def duels(table: pd.DataFrame) -> pd.DataFrame:
    def cell(metric: str, first: str, second: str) -> str:
        pair = ranking(table, metric, first, [second]).pairs.iloc[0]
        return f"{pair['wins']:.0f}–{pair['losses']:.0f}, p {pair['p']:.3f}"

    rows = {" against ".join(duel): [cell(metric, *duel) for metric in METRICS] for duel in DUELS}
    return pd.DataFrame.from_dict(rows, "index", columns=list(METRICS)).rename_axis("wins–losses")


def report(table: pd.DataFrame) -> None:
    for metric in (*METRICS, "size"):
        print(protocol.markdown(scores(table, metric), f"{{:,.{MEASURES[metric].digits}f}}"))
    if set(table["learner"]) >= set(LEARNERS):
        for control in CONTROLS:
            print(protocol.markdown(standing(table, control)))
        print(protocol.markdown(duels(table)))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.thesis", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help=f"holds the ARFF and XML files of {', '.join(SETS)}")
    add("--progress", type=Path, default=Path("thesis.progress"), help="lets it be resumed")
    add("--learners", nargs="+", default=LEARNERS, help="some only, whose scores are listed")
    add("--jobs", type=int)
    add("--scheduler", help="a Dask cluster's address")
    options = parser.parse_args()
    datasets = {name: load_dataset(options.folder / f"{name}.arff") for name in SETS}
    learners = {name: learner_of(name) for name in options.learners}
    comparison = Comparison(datasets, learners, protocol.N_FOLDS, deal=protocol_folds)
    progress = Checkpoint(options.progress, comparison.trials)
    for place in progress.run(options.jobs, options.scheduler):
        done = f"{len(progress.outcomes)} of {len(comparison.trials)}"
        print(done, comparison.trials[place].cell, progress.outcomes[place].error, file=sys.stderr)
    report(comparison.table(progress.outcomes))


if __name__ == "__main__":
    main()
