"""Hidden interactions and laws: what evolution is for."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.peer_runner import measure_peers, run_peers
from benchmarks.problems import PROBLEMS, Form
from benchmarks.progress import Figures, remembered
from benchmarks.protocol import (
    FEW_SEEDS,
    N_FOLDS,
    SEEDS,
    Fold,
    fit_seconds,
    learn_rules,
    measure,
    print_table,
    with_spread,
)
from mlcore.data.samples import load_sample

PEERS = ("tree", "boomer")


@remembered
def measure_problem(name: str, form: Form, seed: int, **settings: Any) -> Figures:
    """Fit one of the `PROBLEMS`. The seed makes the data as well as the run."""
    X, Y, X_held_out, Y_held_out = PROBLEMS[name].tables(seed, form)
    rules = learn_rules(X, Y, max_conditions=_budget(name), random_state=seed, **settings)
    accuracy = np.mean(rules.predict(X_held_out) == Y_held_out)
    return {"accuracy": accuracy, "conditions": rules.n_conditions}


def _budget(name: str) -> int:
    """Return a value of `max_conditions` that holds a problem's true rules."""
    return 400 if PROBLEMS[name].n_conditions < 400 else 1000


@remembered
def _peers_on_problem(name: str) -> Figures:
    """Return each peer's accuracy on the bits of the first seed."""
    X, Y, X_held_out, Y_held_out = PROBLEMS[name].tables(0)
    results = run_peers(PEERS, X.to_numpy(), Y, X_held_out.to_numpy())
    return {peer: np.mean(Y_held_out == results[peer]["predicted"]) for peer in PEERS}


def problems(_folder: Path) -> None:
    rows = {}
    for name, problem in PROBLEMS.items():
        found = pd.DataFrame([measure_problem(name, "bits", seed) for seed in SEEDS])
        is_exact = (found["accuracy"] == 1) & (found["conditions"] == problem.n_conditions)
        X, Y, *_ = problem.tables(0)
        rows[name] = {
            "GC-k": with_spread(found["accuracy"]),
            "exact": f"{is_exact.sum()} of {len(SEEDS)}",
            "seconds": f"{fit_seconds(X, Y, max_conditions=_budget(name)):.2f}",
            **_peers_on_problem(name),
        }
    print_table(pd.DataFrame(rows).T)


def laws(_folder: Path) -> None:
    """Print the scores on the sample whose labels follow formulas of two columns."""
    data = load_sample("machines")
    # It has 10,000 rows but few failures, so one fold would not do.
    all_folds = [Fold(data=data, number=number) for number in range(N_FOLDS)]
    ours: dict[str, dict[str, Any]] = {
        "any": {},
        "weighted": {"voting": "weighted"},
        "any, without laws": {"laws": False},
    }
    rows = {}
    for title, settings in ours.items():
        by_seed = pd.DataFrame(
            pd.DataFrame(measure(fold, random_state=seed, **settings) for fold in all_folds).mean()
            for seed in FEW_SEEDS
        )
        rows[title] = with_spread(by_seed["micro_f1"]), f"{by_seed['conditions'].mean():,.0f}"
    for peer in PEERS:
        means = pd.DataFrame(measure_peers(fold, PEERS)[peer] for fold in all_folds).mean()
        rows[peer] = f"{means['micro_f1']:.3f}", f"{means['conditions']:,.0f}"
    print_table(pd.DataFrame(rows, index=["micro-F1", "conditions"]).T)
