"""Rules for one column of classes, beside a tree with as many splits as they have conditions."""

from pathlib import Path

import pandas as pd
from sklearn import datasets
from sklearn.metrics import accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from benchmarks.progress import Figures, remembered
from benchmarks.protocol import FEW_SEEDS, N_FOLDS, print_table, with_spread
from mlcore import GCClassifier

OF_SCIKIT_LEARN = ("iris", "wine", "breast_cancer", "digits")
COLUMNS_OF_NHANES = ("Work", "MaritalStatus", "Race1")


def compare(folder: Path) -> None:
    """Print the accuracy of each."""
    results = {
        (seed, name): _measure_classes(folder, name, seed)
        for seed in FEW_SEEDS
        for name in (*OF_SCIKIT_LEARN, *COLUMNS_OF_NHANES)
    }
    found = pd.DataFrame(results).T.rename_axis(["seed", "table"])
    table = found.groupby("table", sort=False).agg(with_spread)
    table.loc["mean"] = found.groupby("seed").mean().agg(with_spread)
    print_table(table.rename_axis("accuracy"))


def _load(folder: Path, name: str) -> tuple[pd.DataFrame, pd.Series]:
    if name in OF_SCIKIT_LEARN:
        data = getattr(datasets, f"load_{name}")(as_frame=True)
        return data.data, pd.Series(data.target_names[data.target]).map("is {}".format)
    people = pd.read_csv(folder / "tables/nhanes.csv").drop_duplicates("ID").drop(columns="ID")
    known = people.dropna(subset=name)
    return known.drop(columns=name), known[name]


@remembered
def _measure_classes(folder: Path, name: str, seed: int) -> Figures:
    X, y = _load(folder, name)
    numbers = pd.get_dummies(X)
    by_fold = []
    for train, test in StratifiedKFold(N_FOLDS, shuffle=True, random_state=0).split(X, y):
        ours = GCClassifier(random_state=seed).fit(X.iloc[train], y.iloc[train])
        n_leaves = max(2, ours.rules_.n_conditions + 1)
        tree = DecisionTreeClassifier(max_leaf_nodes=n_leaves, random_state=0)
        tree.fit(numbers.iloc[train], y.iloc[train])
        by_fold.append(
            {
                "rules": accuracy_score(y.iloc[test], ours.predict(X.iloc[test])),
                "tree": accuracy_score(y.iloc[test], tree.predict(numbers.iloc[test])),
            }
        )
    return dict(pd.DataFrame(by_fold).mean())
