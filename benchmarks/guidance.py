"""Whether a precision that guidance asks for holds on new rows, and what is still found."""

from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.progress import Figures, remembered
from benchmarks.protocol import (
    VOTINGS,
    Fold,
    by_seed_and_set,
    learn_rules,
    print_table,
    with_spread,
)
from mlcore import load_dataset, metrics
from mlcore.data.dataset import Dataset


def promises(folder: Path) -> None:
    """Ask for one precision of all of banking's many labels."""
    data = load_dataset(folder / "tables/banking.csv")
    figures = {"micro_precision": 3, "micro_recall": 3, "labels given to no row": 0}
    _compare(data, "PRECISION 0.9", figures)


def survey(folder: Path) -> None:
    """Ask for a precision of one label, in a noisy survey whose labels are partly known."""
    data = load_dataset(folder / "tables/nhanes.csv", labels=-4)
    figures = {"micro_f1": 3, "conditions": 0, "Diabetes: precision": 2, "Diabetes: recall": 2}
    _compare(data, "Diabetes PRECISION 0.5", figures)


def _compare(data: Dataset, promise: str, digits_of_figures: dict[str, int]) -> None:
    """Print some figures of `_measure_guided` under each voting, with the promise and without."""
    rows = {}
    for voting in VOTINGS:
        for title, guidance in ((voting, None), (f"{voting}, `{promise}`", promise)):
            found = by_seed_and_set([data], _measure_guided, voting=voting, guidance=guidance)
            rows[title] = {
                name: with_spread(found[name], digits) for name, digits in digits_of_figures.items()
            }
    print_table(pd.DataFrame(rows).T)


@remembered
def _measure_guided(fold: Fold, **settings: Any) -> Figures:
    rules = learn_rules(*fold.training, **settings)
    X, Y = fold.held_out
    predicted = rules.predict(X)
    figures = metrics.evaluate(Y, predicted)
    figures["conditions"] = rules.n_conditions
    figures["labels given to no row"] = (predicted.sum(axis=0) == 0).sum()
    for label, scores in metrics.label_scores(Y, predicted, list(Y.columns)).iterrows():
        figures[f"{label}: precision"] = scores["precision"]
        figures[f"{label}: recall"] = scores["recall"]
    return figures
