"""Rules for one column of classes, beside a tree with as many splits as they have conditions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn import datasets
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from benchmarks.protocol import N_FOLDS, markdown, timed_fit

_SCORES = {"micro_f1": accuracy_score, "macro_f1": lambda *own: f1_score(*own, average="macro")}


def measure_all(folder: Path, **settings: Any) -> None:
    for objective in _SCORES:
        rows = {name: _measure(X, y, objective, **settings) for name, X, y in _tables(folder)}
        table = pd.DataFrame(rows).T
        table.loc["mean"] = table.mean()
        print(markdown(table.rename_axis(objective.replace("micro_f1", "accuracy"))), flush=True)


def _tables(folder: Path) -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    for name in ("iris", "wine", "breast_cancer", "digits"):
        data = getattr(datasets, f"load_{name}")(as_frame=True)
        yield name, data.data, pd.Series(data.target_names[data.target]).map("is {}".format)
    people = pd.read_csv(folder / "nhanes.csv").drop_duplicates("ID").drop(columns="ID")
    for name in ("Work", "MaritalStatus", "Race1"):
        known = people.dropna(subset=name)
        yield f"nhanes, {name}", known.drop(columns=name), known[name]


def _measure(X: pd.DataFrame, y: pd.Series, objective: str, **settings: Any) -> pd.Series:
    numbers, score, rows = pd.get_dummies(X), _SCORES[objective], []
    for train, test in StratifiedKFold(N_FOLDS, shuffle=True, random_state=0).split(X, y):
        model, seconds = timed_fit(X.iloc[train], y.iloc[train], objective=objective, **settings)
        size = model.rules_.n_conditions
        tree = DecisionTreeClassifier(max_leaf_nodes=max(2, size + 1), random_state=0)
        by_tree = tree.fit(numbers.iloc[train], y.iloc[train]).predict(numbers.iloc[test])
        scores = (score(y.iloc[test], own) for own in (model.predict(X.iloc[test]), by_tree))
        rows.append([*scores, size, seconds])
    return pd.DataFrame(rows, columns=["rules", "tree", "conditions", "seconds"]).mean()
