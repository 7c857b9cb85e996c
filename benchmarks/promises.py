"""Whether one precision for all of many labels holds on new rows, and what is still found."""

import warnings
from pathlib import Path

import pandas as pd

from benchmarks.protocol import VOTINGS, Fold, folds, markdown, timed_fit
from mlcore import load_dataset
from mlcore.learners.base import GuidanceWarning

PROMISE = "PRECISION 0.9"


def measure_all(folder: Path) -> None:
    data = load_dataset(folder / "banking.csv")
    rows = {
        f"{voting}, {guidance or 'no guidance'}": pd.DataFrame(
            _measure(fold, voting=voting, guidance=guidance) for fold in folds(data)
        ).mean()
        for voting in VOTINGS
        for guidance in (None, PROMISE)
    }
    print(markdown(pd.DataFrame(rows).T))


def _measure(fold: Fold, **settings: object) -> dict[str, float]:
    with warnings.catch_warnings(action="ignore", category=GuidanceWarning):
        model, _ = timed_fit(*fold.training, **settings)
    given = model.predict(fold.data.X[fold.held]) == 1
    truth = fold.data.Y[fold.held].to_numpy() == 1
    return {
        "micro precision": truth[given].mean(),
        "micro recall": given[truth].mean(),
        "labels given to no row": (~given.any(axis=0)).sum(),
    }
