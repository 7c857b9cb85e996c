"""One yes-or-no outcome: small scorecards beside the peers'."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.peer_runner import run_peers
from benchmarks.progress import Figures, remembered
from benchmarks.protocol import Fold, by_seed_and_set, by_set, learn_rules, print_table, with_spread
from mlcore import load_dataset
from mlcore.data.dataset import Dataset
from mlcore.support.arrays import Floats

TABLES = ("adult", "credit", "mammo", "spam", "magic", "german")
LABEL = "outcome"
BUDGETS = (5, 10, 20)
PEERS = {
    **{f"FastRiskScore, {budget}": f"riskscore-{budget}" for budget in BUDGETS},
    **{f"FIGS, {budget}": f"figs-{budget}" for budget in BUDGETS},
    "logistic regression": "logistic",
    "boosting": "boosting",
}
"""The titles in the table, and the names in `peers.py`."""
# Probabilities stay this far from 0 and 1, whose log odds are infinite.
SMALLEST_PROBABILITY = 1e-12


def scorecards(folder: Path) -> None:
    """Print the AUC, size and calibration of weighted voting at each budget, and by default."""
    sets = _load_tables(folder)
    results = {
        f"weighted, {budget or 'default'}": by_seed_and_set(
            sets, _measure_scorecard, max_conditions=budget
        )
        for budget in (*BUDGETS, None)
    }
    for figure, digits in (("AUC", 3), ("conditions", 0), ("calibration slope", 2)):
        rows = {
            title: {
                **found[figure].groupby("set", sort=False).agg(with_spread, digits),
                "mean": with_spread(found[figure].groupby("seed").mean(), digits),
            }
            for title, found in results.items()
        }
        print_table(pd.DataFrame(rows).T.rename_axis(figure))


def peers(folder: Path) -> None:
    auc = by_set(_load_tables(folder), _measure_peers).T
    print_table(auc.assign(mean=auc.mean(axis=1)).rename_axis("AUC"))


def _load_tables(folder: Path) -> list[Dataset]:
    return [load_dataset(folder / "outcomes" / f"{name}.csv.gz", labels=[LABEL]) for name in TABLES]


@remembered
def _measure_scorecard(fold: Fold, **settings: Any) -> Figures:
    rules = learn_rules(*fold.training, voting="weighted", **settings)
    X, Y = fold.held_out
    probabilities = rules.predict_proba(X)[:, 0]
    return {
        "AUC": roc_auc_score(Y[LABEL], probabilities),
        "conditions": rules.n_conditions,
        "calibration slope": _calibration_slope(Y[LABEL], probabilities),
    }


def _calibration_slope(truth: pd.Series, probabilities: Floats) -> float:
    """Return the coefficient of a logistic regression of the label on the predicted log odds.

    It is 1 for right probabilities, less for too bold ones, and more for too timid ones. If all
    rows have the same probability there is no slope, and the result is NaN.
    """
    log_odds = logit(probabilities.clip(SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY))
    if np.ptp(log_odds) == 0:
        return np.nan
    unpenalised = LogisticRegression(C=np.inf).fit(log_odds[:, np.newaxis], truth)
    return float(unpenalised.coef_[0, 0])


@remembered
def _measure_peers(fold: Fold) -> Figures:
    """Return each peer's AUC. They get categories as one-hot columns, and numbers as they are."""
    X = pd.get_dummies(fold.data.X).to_numpy(float)
    results = run_peers(PEERS.values(), X[~fold.is_held_out], fold.training[1], X[fold.is_held_out])
    truth = fold.held_out[1][LABEL]
    return {
        title: roc_auc_score(truth, results[name]["probabilities"]) for title, name in PEERS.items()
    }
