"""How lean and steady the rules of a noisy survey are, and whether they keep a promise."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.protocol import VOTINGS, Fold, folds, markdown, timed_fit
from mlcore import load_dataset, metrics

N_SEEDS, PROMISE = 5, "Diabetes PRECISION 0.5"


def measure_all(folder: Path) -> None:
    data = load_dataset(folder / "nhanes.csv", labels=-4)
    fold = next(folds(data))
    rows = {
        f"{voting}, {guidance or 'no guidance'}": _measure(fold, voting=voting, guidance=guidance)
        for voting in VOTINGS
        for guidance in (None, PROMISE)
    }
    print(markdown(pd.DataFrame(rows).T))


def _measure(fold: Fold, **settings: object) -> dict[str, float]:
    models = [timed_fit(*fold.training, random_state=s, **settings)[0] for s in range(N_SEEDS)]
    given = [model.predict(fold.data.X[fold.held]) for model in models]
    truth = fold.data.Y[fold.held]
    diabetes = pd.concat(
        metrics.label_scores(truth, own, list(truth.columns)).loc[["Diabetes"]] for own in given
    )
    return {
        "micro-F1": float(np.mean([fold.scores(own)["micro_f1"] for own in given])),
        "conditions": float(np.mean([model.rules_.n_conditions for model in models])),
        "overlap": float(
            np.mean([(a & b).sum() / (a | b).sum() for a, b in combinations(given, 2)])
        ),
        "Diabetes: precision": diabetes.precision.mean(),
        "recall": diabetes.recall.mean(),
    }
