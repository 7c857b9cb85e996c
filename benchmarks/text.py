"""Rules on raw text, beside TF-IDF with logistic regression."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.progress import Figures, remembered
from benchmarks.protocol import VOTINGS, Fold, by_seed_and_set, by_set, print_table, with_spread
from mlcore import load_dataset, metrics
from mlcore.support.arrays import Floats

WORDS = {"ngram_range": (1, 2)}
CHARACTERS = {"analyzer": "char", "ngram_range": (1, 3)}
"""For Chinese, which has no spaces between its words."""


def compare(folder: Path) -> None:
    sets_and_terms = [
        (load_dataset(folder / "tables/banking.csv"), WORDS),
        (load_dataset(folder / "tables/goemotions.csv.gz"), WORDS),
        (load_dataset(folder / "outcomes/waimai.csv.gz", labels=["outcome"]), CHARACTERS),
    ]
    columns = {}
    for data, terms in sets_and_terms:
        cells = {}
        for voting in VOTINGS:
            found = by_seed_and_set([data], voting=voting)
            cells[voting] = f"{with_spread(found['micro_f1'])} ({found['conditions'].mean():.0f})"
        cells["TF-IDF"] = by_set([data], _measure_tf_idf, terms=terms)["micro_f1"].item()
        columns[data.name] = cells
    print_table(pd.DataFrame(columns).rename_axis("micro-F1 (conditions)"))


@remembered
def _measure_tf_idf(fold: Fold, terms: dict[str, Any]) -> Figures:
    """Score the rival, with a threshold that is tuned on a fifth of the training rows."""
    X, Y = fold.training
    is_tuning = np.arange(len(Y)) % 5 == 0
    probabilities = _fit_and_predict(X[~is_tuning], Y[~is_tuning], X[is_tuning], terms)
    threshold = max(
        np.arange(0.05, 0.6, 0.025),
        key=lambda cut: metrics.score("micro_f1", Y[is_tuning], probabilities > cut),
    )
    X_held_out, Y_held_out = fold.held_out
    return metrics.evaluate(Y_held_out, _fit_and_predict(X, Y, X_held_out, terms) > threshold)


def _fit_and_predict(
    X: pd.DataFrame, Y: pd.DataFrame, X_new: pd.DataFrame, terms: dict[str, Any]
) -> Floats:
    """Return probabilities of shape (n_new_rows, n_labels). `terms` go to the vectoriser."""
    vectoriser = TfidfVectorizer(min_df=2, **terms)
    training = vectoriser.fit_transform(X["text"])
    new = vectoriser.transform(X_new["text"])
    probabilities = np.zeros((len(X_new), Y.shape[1]))
    for label in np.flatnonzero(Y.any()).tolist():
        model = LogisticRegression(C=10, max_iter=300).fit(training, Y.iloc[:, label])
        probabilities[:, label] = model.predict_proba(new)[:, 1]
    return probabilities
