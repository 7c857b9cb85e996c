"""Hidden interactions and laws: what evolution is for, and what its parts are worth there."""

from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from benchmarks.problems import PROBLEMS, Form
from benchmarks.protocol import Fold, markdown, measure, measure_peer, run_peer, timed_fit
from mlcore import metrics
from mlcore.data.samples import load_sample
from mlcore.data.splits import hold_out
from mlcore.evolution.settings import NO_BREEDING

SEEDS = range(5)
WITHOUT: dict[str, dict[str, Any]] = {
    "nothing": {},
    "breeding": NO_BREEDING,
    "tokens": {"token_competition": False},
    "survival": {"survival": False},
    "newcomers": {"newcomers": False},
    "local search": {"local_search": False},
}
HARDER: list[tuple[str, Form, int]] = [
    ("multiplexer 37", "bits", 60),
    ("multiplexer 70", "bits", 200),
    ("multiplexer 37", "measurements", 200),
    ("parities of 4", "measurements", 30),
]
"""Each with about as many generations as the default takes to solve it."""
PEERS = {"tree": "tree", "BOOMER": "boomer", "HEROS": "heros"}


def _ours(name: str, form: Form, **settings: Any) -> pd.DataFrame:
    found = []
    for seed in SEEDS:
        X, Y, new, truth = PROBLEMS[name].tables(seed, form)
        budget = 400 if PROBLEMS[name].n_conditions < 400 else 1000
        model, seconds = timed_fit(X, Y, max_conditions=budget, random_state=seed, **settings)
        accuracy, size = (model.predict(new) == truth).mean(), model.rules_.n_conditions
        found.append((accuracy, size, len(model.history_) - 1, seconds))
    return pd.DataFrame(found, columns=["accuracy", "conditions", "generations", "seconds"])


def problems() -> None:
    rows = {}
    for name, problem in PROBLEMS.items():
        found = {form: _ours(name, form) for form in get_args(Form)}
        bits = found["bits"]
        is_exact = (bits.accuracy == 1) & (bits.conditions == problem.n_conditions)
        rows[name] = {form: own.accuracy.mean() for form, own in found.items()} | {
            "exact": f"{is_exact.sum()} of {len(SEEDS)}",
            "generations": f"{bits.generations.mean():.0f}",
            "seconds": f"{bits.seconds.mean():.2f}",
        }
    print(markdown(pd.DataFrame(rows).T), flush=True)


def parts() -> None:
    table = {
        f"{name}, {form}, {length}": {
            part: _ours(name, form, generations=length, **change).accuracy.mean()
            for part, change in WITHOUT.items()
        }
        for name, form, length in HARDER
    }
    print(markdown(pd.DataFrame(table).T.rename_axis("without")), flush=True)


def rooms() -> None:
    """Show how the opening sample answers to its settings."""
    data, table = load_sample("rooms"), {}
    fold = Fold(data, np.isin(range(len(data.Y)), hold_out(data, share=0.25, seed=0).test))
    uncrossed = {"crossover_rate": 0.0, "gene_crossover_rate": 0.0}
    changes: dict[str, dict[str, Any]] = {
        "default": {},
        "population of 50": {"population_size": 50},
        "no mutation": {"mutation_rate": 0.0},
        "no crossover": uncrossed,
        "neither": uncrossed | {"mutation_rate": 0.0},
        "no tokens": WITHOUT["tokens"],
    }
    for title, change in changes.items():
        table[title] = {
            length: np.mean(
                [
                    measure(fold, generations=length, random_state=seed, **change)["micro_f1"]
                    for seed in range(20)
                ]
            )
            for length in (0, 10, 20, 30, 45, 60)
        }
    print(markdown(pd.DataFrame(table).T.rename_axis("generations"), "{:.2f}"), flush=True)


def against_peers(python: Path) -> None:
    """Each peer gets the bits of the first seed."""
    rows: dict[str, dict[str, str]] = {}
    for name, problem in PROBLEMS.items():
        X, Y, new, truth = problem.tables(0)
        for title, peer in PEERS.items():
            predicted, facts = run_peer(peer, python, X.to_numpy(), Y, new.to_numpy())
            score = metrics.score("label_accuracy", truth, predicted)
            cell = f"{score:.3f} ({facts['conditions']:,.0f}; {facts['seconds']:.1f} s)"
            rows.setdefault(name, {})[title] = cell
    print(markdown(pd.DataFrame(rows).T), flush=True)


def machines(python: Path) -> None:
    data = load_sample("machines")
    fold_of = np.random.RandomState(0).permutation(len(data.Y)) % 5
    folds = [Fold(data, fold_of == fold) for fold in range(5)]
    changes: dict[str, dict[str, Any]] = {
        "default": {},
        "no laws": {"laws": False},
        "weighted": {"voting": "weighted"},
    }
    found = {title: [measure(fold, **own) for fold in folds] for title, own in changes.items()}
    for title in ("tree", "BOOMER"):
        found[title] = [measure_peer(fold, PEERS[title], python) for fold in folds]
    table = pd.DataFrame({title: pd.DataFrame(own).mean() for title, own in found.items()}).T
    print(markdown(table[["micro_f1", "conditions", "seconds"]]), flush=True)
