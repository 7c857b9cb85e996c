"""One yes-or-no outcome: small scorecards beside the peers', and rules on Chinese text.

`folder` is everywhere the one that holds the files, FOLDER/outcomes. `settings` are parameters of
GCClassifier, other than `voting` and `max_conditions`. Only `measure_all` and `measure_peers` need
the peers' environment.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.pipeline import make_pipeline

from benchmarks.protocol import VOTINGS, Fold, folds, markdown, measure, run_peer, timed_fit
from mlcore import load_dataset
from mlcore.data.dataset import Dataset

TABLES = ("adult", "credit", "mammo", "spam", "magic", "german")
LABEL = "outcome"
BUDGETS = (5, 10, 20)
PEERS = {
    **{f"FastRiskScore, {budget}": f"riskscore-{budget}" for budget in BUDGETS},
    **{f"FIGS, {budget}": f"figs-{budget}" for budget in BUDGETS},
    "logistic": "logistic",
    "boosting": "boosting",
}
# Probabilities stay this far from 0 and 1, whose log odds are infinite.
SMALLEST_PROBABILITY = 1e-12


def measure_all(folder: Path, peer_python: Path) -> None:
    """Print our AUC beside the peers', our sizes and calibration, and the scores on text."""
    ours = measure_ours(folder)
    auc = pd.concat([ours["AUC"], measure_peers(folder, peer_python)])
    print(markdown(auc.rename_axis("AUC")), flush=True)
    print(markdown(ours["conditions"], "{:.1f}"), flush=True)
    print(markdown(ours["calibration slope"], "{:.2f}"), flush=True)
    on_text = pd.concat([measure_ours_on_text(folder), measure_tf_idf(folder)])
    on_text["size"] = on_text["size"].map("{:,.0f}".format)
    print(markdown(on_text.rename_axis("waimai")), flush=True)


def measure_ours(folder: Path, **settings: Any) -> dict[str, pd.DataFrame]:
    """Return the tables "AUC", "conditions" and "calibration slope" of weighted voting.

    Each has a row for each budget, and a column for each data set and for their mean. With no
    budget set, the learner chooses the size, up to its usual limit.
    """
    sets = [_load(folder, name) for name in TABLES]
    by_budget = {
        f"weighted, {budget or 'no budget set'}": _by_set(
            sets, partial(_measure_scorecard, max_conditions=budget, **settings)
        )
        for budget in (*BUDGETS, None)
    }
    tables = {}
    for figure in ("AUC", "conditions", "calibration slope"):
        rows = {title: found.loc[figure] for title, found in by_budget.items()}
        tables[figure] = pd.DataFrame(rows).T.rename_axis(figure)
    return tables


def measure_peers(folder: Path, peer_python: Path) -> pd.DataFrame:
    """Return the held-out AUC, with a row for each peer and the columns of `measure_ours`."""
    sets = [_load(folder, name) for name in TABLES]
    rows = {
        title: _by_set(sets, partial(_measure_peer, name=name, python=peer_python)).loc["AUC"]
        for title, name in PEERS.items()
    }
    return pd.DataFrame(rows).T


def measure_ours_on_text(folder: Path, **settings: Any) -> pd.DataFrame:
    """Return the F1 and the size in conditions on waimai, with a row for each voting."""
    reviews = _load(folder, "waimai")
    rows = {}
    for voting in VOTINGS:
        found = pd.DataFrame(measure(fold, voting=voting, **settings) for fold in folds(reviews))
        # With one label, micro-F1 is that label's F1.
        rows[voting] = {"F1": found["micro_f1"].mean(), "size": found["conditions"].mean()}
    return pd.DataFrame(rows).T


def measure_tf_idf(folder: Path) -> pd.DataFrame:
    """Return one row: the F1 of TF-IDF on waimai, and its size in weighted runs of characters."""
    found = pd.DataFrame(map(_measure_tf_idf, folds(_load(folder, "waimai"))))
    return found.mean().to_frame("TF-IDF").T


def calibration_slope(truth: pd.Series, probabilities: np.ndarray) -> float:
    """Return the coefficient of a logistic regression of the label on the predicted log odds.

    It is 1 for right probabilities, less for too bold ones, and more for too timid ones. If all
    rows have the same probability there is no slope, and the result is NaN.
    """
    log_odds = logit(probabilities.clip(SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY))
    if np.ptp(log_odds) == 0:
        return np.nan
    unpenalised = LogisticRegression(C=np.inf).fit(log_odds[:, np.newaxis], truth)
    return float(unpenalised.coef_[0, 0])


def _load(folder: Path, name: str) -> Dataset:
    return load_dataset(folder / f"{name}.csv.gz", labels=[LABEL])


def _by_set(sets: list[Dataset], measure_fold: Callable[[Fold], dict[str, float]]) -> pd.DataFrame:
    """Return the means over folds: a row for each figure, and a column for each set and "mean"."""
    table = pd.DataFrame(
        {data.name: pd.DataFrame(map(measure_fold, folds(data))).mean() for data in sets}
    )
    return table.assign(mean=table.mean(axis=1))


def _measure_scorecard(fold: Fold, **settings: Any) -> dict[str, float]:
    model, _ = timed_fit(*fold.training, voting="weighted", **settings)
    probabilities = model.rules_.predict_proba(fold.data.X[fold.held])[:, 0]
    truth = fold.data.Y[LABEL][fold.held]
    return {
        "AUC": roc_auc_score(truth, probabilities),
        "conditions": model.rules_.n_conditions,
        "calibration slope": calibration_slope(truth, probabilities),
    }


def _measure_peer(fold: Fold, name: str, python: Path) -> dict[str, float]:
    """Give a peer the categories as one-hot columns, and the numbers as they are."""
    X = pd.get_dummies(fold.data.X).to_numpy(float)
    probabilities, _ = run_peer(name, python, X[~fold.held], fold.training[1], X[fold.held])
    return {"AUC": roc_auc_score(fold.data.Y[LABEL][fold.held], probabilities)}


def _measure_tf_idf(fold: Fold) -> dict[str, float]:
    """Fit logistic regression on runs of one to three characters.

    Its settings are those in text.py, and so is its threshold: tuned on a fifth of the training
    rows.
    """
    X, Y = fold.training
    texts, outcomes = X["text"], Y[LABEL]
    vectoriser = TfidfVectorizer(analyzer="char", ngram_range=(1, 3), min_df=2)
    model = make_pipeline(vectoriser, LogisticRegression(C=10, max_iter=300))

    is_tuning = np.arange(len(texts)) % 5 == 0
    model.fit(texts[~is_tuning], outcomes[~is_tuning])
    probabilities = model.predict_proba(texts[is_tuning])[:, 1]
    cuts = np.arange(0.05, 0.6, 0.025)
    threshold = max(cuts, key=lambda cut: f1_score(outcomes[is_tuning], probabilities > cut))

    model.fit(texts, outcomes)
    predicted = model.predict_proba(fold.data.X["text"][fold.held])[:, 1] > threshold
    return {
        "F1": f1_score(fold.data.Y[LABEL][fold.held], predicted),
        "size": len(vectoriser.vocabulary_),
    }
