"""What deciding for a loss gains, and how a label tree's search grows with the labels."""

import time
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks import synthetic
from benchmarks.protocol import Fold, folds, markdown
from mlcore import make_learner, metrics
from mlcore.data.dataset import Dataset
from mlcore.decision.thresholds import OBJECTIVES

SETS = ("emotions", "yeast", "scene")
CONTESTANTS: list[tuple[str, dict[str, Any]]] = [
    ("br-logistic", {}),
    *(("pcc", {"objective": name}) for name in ("hamming", "micro_f1", "example_f1", "subset")),
    ("pcc", {"objective": "subset", "search": "beam"}),
    ("pcc", {"objective": "subset", "search": "greedy"}),
    ("classifier-tree", {"objective": "subset"}),
    ("gfm", {}),
    ("gfm", {"independent": True}),
    ("rank-br", {}),
    ("plt", {}),
    ("plt", {"objective": "macro_f1"}),
    ("ender", {}),
    ("ender", {"objective": "hamming"}),
]
LABEL_COUNTS, N_TRAINING, N_TEST, TOP = (100, 300, 1000, 3000), 15_000, 2000, 5


def objectives(sets: list[Dataset]) -> None:
    """Print each contestant's scores, as means over those of `SETS` that are there."""
    parts = [fold for data in sets if data.name in SETS for fold in folds(data)]
    if not parts:
        print(f"This part needs {', '.join(SETS)}.\n")
        return
    rows = {
        ", ".join([name, *(f"{key}={value}" for key, value in settings.items())]): pd.DataFrame(
            _scores(fold, name, settings) for fold in parts
        ).mean()
        for name, settings in CONTESTANTS
    }
    print(markdown(pd.DataFrame(rows).T[[*OBJECTIVES, "ranking_loss"]]), flush=True)


def _scores(fold: Fold, name: str, settings: dict[str, Any]) -> dict[str, float]:
    model = make_learner(name, random_state=0, **settings).fit(*fold.training)
    X, Y = fold.data.X[fold.held], fold.data.Y[fold.held]
    return metrics.evaluate(Y, model.predict(X), model.predict_proba(X))


def growth() -> None:
    """Print the cost and the precision of each row's top labels, for more and more labels."""
    rows = {f"{n_labels:,}": _top_labels(n_labels) for n_labels in LABEL_COUNTS}
    print(markdown(pd.DataFrame(rows).T.rename_axis("labels")), flush=True)


def _top_labels(n_labels: int) -> dict[str, str]:
    X, Y = synthetic.topics(N_TRAINING + N_TEST, n_labels)
    training, new, truth = (X[:N_TRAINING], Y[:N_TRAINING]), X[N_TRAINING:], Y[N_TRAINING:]
    tree = make_learner("plt", top_k=TOP, random_state=0).fit(*training)
    each = make_learner("br-logistic").fit(*training)
    # BR at its quickest: one product with all its weights, and no full sort.
    both = each._weights(each._matrix(new).shape[1])
    weights, intercepts = both[:-1], both[-1]

    def by_relevance() -> NDArray:
        scores = each._matrix(new) @ weights + intercepts
        best = np.argpartition(scores, -TOP, axis=1)[:, -TOP:]
        return np.take_along_axis(best, np.take_along_axis(-scores, best, 1).argsort(axis=1), 1)

    with patch.object(tree._models, "chances", wraps=tree._models.chances) as asked:
        tree.top_labels(new, TOP)
    row = {"PLT, nodes": f"{sum(len(call.args[1]) for call in asked.mock_calls) / N_TEST:.0f}"}
    each.top_labels(new, TOP)
    row["BR sorted, labels"] = f"{each._sorted.search(each._matrix(new), TOP)[1] / N_TEST:.0f}"
    row["BR sorted, µs"] = f"{1e6 * _cpu_seconds(lambda: each.top_labels(new, TOP)) / N_TEST:.0f}"
    for name, predict in (("PLT", lambda: tree.top_labels(new, TOP)), ("BR", by_relevance)):
        row[f"{name}, µs"] = f"{1e6 * _cpu_seconds(predict) / N_TEST:.0f}"
        hits = np.take_along_axis(truth, predict(), axis=1)
        row |= {f"{name}, P@{k}": f"{hits[:, :k].mean():.3f}" for k in (1, TOP)}
    return dict(sorted(row.items(), key=lambda cell: cell[0].partition("@")[2]))


def _cpu_seconds(work: Callable[[], object]) -> float:
    spent = []
    for _ in range(7):
        began = time.process_time()
        work()
        spent.append(time.process_time() - began)
    return min(spent)
