"""How a fit's time and memory grow with the data, and what a second thread gains."""

import resource
import sys
import tempfile
import time
import timeit
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks import synthetic
from benchmarks.progress import Figures, remembered
from benchmarks.protocol import VOTINGS, fit_seconds, print_table
from mlcore import load_dataset
from mlcore.warmup import precompiling

SETS: dict[str, Callable[[], tuple[Any, Any]]] = {
    "10,000 × 500 × 30": partial(synthetic.make, 10_000, 500, 30),
    "100,000 × 500 × 30": partial(synthetic.make, 100_000, 500, 30),
    "10,000 × 5,000 × 30": partial(synthetic.make, 10_000, 5000, 30),
    "10,000 × 500 × 300": partial(synthetic.make, 10_000, 500, 300),
    "16,000 × 5,000 × 1,000": partial(synthetic.topics, 16_000, 1000),
}
"""The titles are rows × features × labels."""
MEBIBYTE = 2**20


def growth(_folder: Path) -> None:
    rows = {title: _measure_growth(title) for title in SETS}
    print_table(pd.DataFrame(rows).T.rename_axis("rows × features × labels"))


@remembered
def _measure_growth(title: str) -> Figures:
    X, Y = SETS[title]()
    figures = {}
    for voting in VOTINGS:
        fit_seconds(X[:1000], Y[:1000], voting=voting)  # A first fit has to load the kernels.
        figures[f"{voting}, s"] = f"{fit_seconds(X, Y, voting=voting):.1f}"
        # Tracing slows a fit, so this one is not the one that is timed.
        tracemalloc.start()
        fit_seconds(X, Y, voting=voting)
        figures[f"{voting}, MiB"] = f"{tracemalloc.get_traced_memory()[1] / MEBIBYTE:.0f}"
        tracemalloc.stop()
    return figures


def many_classes(_folder: Path) -> None:
    rows = {n_classes: _time_classes(n_classes) for n_classes in (30, 300, 1000)}
    print_table(pd.DataFrame(rows).T.rename_axis("classes"), "{:.1f}")


@remembered
def _time_classes(n_classes: int) -> Figures:
    return {"seconds": fit_seconds(*synthetic.classes(10_000, n_classes))}


def million_rows(_folder: Path) -> None:
    """Print the cost of going from a large CSV file to rules."""
    # A process inherits its parent's peak memory, so each is forked from a small server.
    fresh_processes = ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1)
    with fresh_processes, tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "mixed.csv")
        pd.concat(synthetic.mixed(10**6), axis=1).to_csv(path, index=False)
        rows = {
            voting: fresh_processes.submit(_load_and_fit, path, voting).result()
            for voting in VOTINGS
        }
    print_table(pd.DataFrame(rows).T, "{:,.0f}")


def _load_and_fit(path: Path, voting: str) -> Figures:
    precompiling.compile_all()
    began = time.process_time()
    data = load_dataset(path)
    loading_seconds = time.process_time() - began
    fitting_seconds = fit_seconds(data.X, data.Y, voting=voting)
    return {"load, s": loading_seconds, "fit, s": fitting_seconds, "peak, MiB": _peak_mebibytes()}


def _peak_mebibytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_bytes = peak if sys.platform == "darwin" else peak * 1024
    return peak_bytes / MEBIBYTE


def threads(_folder: Path) -> None:
    """Print the seconds by the clock, as the best of two fits. This needs two idle cores."""
    X, Y = SETS["100,000 × 500 × 30"]()
    rows = {}
    for voting in VOTINGS:
        one, two = (
            min(
                timeit.repeat(
                    partial(fit_seconds, X, Y, voting=voting, n_jobs=n), repeat=2, number=1
                )
            )
            for n in (1, 2)
        )
        rows[voting] = {"one thread, s": one, "two threads, s": two, "times as fast": one / two}
    print_table(pd.DataFrame(rows).T, "{:.2f}")
