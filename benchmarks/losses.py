"""The learners that estimate probabilities: deciding for a loss, and finding the top labels."""

import time
import timeit
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import synthetic
from benchmarks.progress import Figures, remembered
from benchmarks.protocol import by_set, load_set, measure_learner, print_table
from mlcore import make_learner
from mlcore.decision.thresholds import OBJECTIVES
from mlcore.support.arrays import Ints

SETS = ("emotions", "yeast", "scene")
LEARNERS: list[tuple[str, dict[str, Any]]] = [
    ("br-logistic", {}),
    ("pcc", {"objective": "micro_f1"}),
    ("pcc", {"objective": "example_f1"}),
    ("pcc", {"objective": "subset"}),
    ("classifier-tree", {"objective": "subset"}),
    ("gfm", {}),
    ("rank-br", {}),
    ("plt", {}),
    ("plt", {"objective": "macro_f1"}),
    ("ender", {}),
]
LABEL_COUNTS = (100, 1000, 3000)
N_TRAINING_ROWS = 15_000
N_HELD_OUT_ROWS = 2000
N_TOP = 5


def objectives(folder: Path) -> None:
    """Print each learner's scores, as means over the `SETS`."""
    sets = [load_set(folder, name) for name in SETS]
    rows = {}
    for name, settings in LEARNERS:
        title = ":".join([name, *(f"{key}={value}" for key, value in settings.items())])
        rows[title] = by_set(sets, measure_learner, name=name, **settings).mean()
    print_table(pd.DataFrame(rows).T[[*OBJECTIVES, "ranking_loss"]])


def top_labels(_folder: Path) -> None:
    """Print the cost and the precision of each row's top labels, for more and more labels."""
    rows = {f"{n_labels:,}": _measure_top_labels(n_labels) for n_labels in LABEL_COUNTS}
    print_table(pd.DataFrame(rows).T.rename_axis("labels"))


@remembered
def _measure_top_labels(n_labels: int) -> Figures:
    X, Y = synthetic.topics(N_TRAINING_ROWS + N_HELD_OUT_ROWS, n_labels)
    training = X[:N_TRAINING_ROWS], Y[:N_TRAINING_ROWS]
    X_held_out, Y_held_out = X[N_TRAINING_ROWS:], Y[N_TRAINING_ROWS:]
    label_tree = make_learner("plt", top_k=N_TOP, random_state=0).fit(*training)
    logistic = make_learner("br-logistic").fit(*training)
    searches = {
        "plt": partial(label_tree.top_labels, X_held_out, N_TOP),
        "br-logistic": partial(logistic.top_labels, X_held_out, N_TOP),
        "scoring all": partial(_top_of_all_labels, logistic, X_held_out),
    }
    figures: Figures = {}
    for title, search in searches.items():
        seconds = min(timeit.repeat(search, timer=time.process_time, repeat=5, number=1))
        figures[f"{title}, µs"] = f"{1e6 * seconds / N_HELD_OUT_ROWS:.0f}"
        figures[f"{title}, right"] = np.take_along_axis(Y_held_out, search(), axis=1).mean()
    return figures


def _top_of_all_labels(learner: Any, X: Any) -> Ints:
    """Return each row's top labels in no order, with shape (n_rows, N_TOP)."""
    return np.argpartition(learner.predict_proba(X), -N_TOP, axis=1)[:, -N_TOP:]
