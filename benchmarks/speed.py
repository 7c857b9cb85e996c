"""How a fit's time grows with the data and falls with threads, and the memory that it takes."""

import resource
import sys
import tempfile
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd
from scipy.stats import gmean

from benchmarks import synthetic
from benchmarks.protocol import VOTINGS, folds, markdown, measure_peer, timed_fit
from mlcore import load_dataset
from mlcore.data.dataset import Dataset

GROWING = ((10_000, 500, 30), (100_000, 500, 30), (10_000, 5000, 30), (10_000, 500, 300))
HUGE = ((120_000, 1000, 30), (16_000, 500, 1000))


def _seconds(X: Any, Y: Any, repeats: int, **settings: Any) -> float:
    return min(timed_fit(X, Y, **settings)[1] for _ in range(repeats))


def _title(shape: tuple[int, ...]) -> str:
    return " × ".join(f"{size:,}" for size in shape)


def beside_boomer(sets: list[Dataset], peer_python: Path) -> None:
    """Time both on each set's first fold, by turns, so that a busy machine slows both alike."""
    rows = {}
    for data in sets:
        fold = next(folds(data))
        turns = [
            (_seconds(*fold.training, 3), measure_peer(fold, "boomer", peer_python)["seconds"])
            for _ in range(3)
        ]
        ours, boomers = map(min, zip(*turns, strict=True))
        rows[data.name] = ours, boomers, boomers / ours
    table = pd.DataFrame(rows, ["any, s", "BOOMER, s", "times as fast"]).T
    table.loc["geometric mean"] = gmean(table)
    print(markdown(table, "{:.2f}"), flush=True)


def many_classes() -> None:
    rows = {}
    for n_classes in (30, 300, 1000):
        X, y = synthetic.classes(10_000, n_classes)
        model, seconds = min((timed_fit(X, y) for _ in range(3)), key=lambda fit: fit[1])
        rows[n_classes] = f"{seconds:.1f}", len(model.history_) - 1, model.rules_.n_conditions
    table = pd.DataFrame(rows, ["seconds", "generations", "conditions"]).T
    print(markdown(table.rename_axis("classes")), flush=True)


def _two_processes(X: Any, Y: Any, voting: str) -> float:
    """Return how many fits two processes get through, while one alone does one."""
    work, seconds = partial(_seconds, X, Y, 2, voting=voting), []
    for n_processes in (1, 2):
        with ProcessPoolExecutor(n_processes, get_context("forkserver")) as pool:
            seconds.append(
                max(own.result() for own in [pool.submit(work) for _ in range(n_processes)])
            )
    return 2 * seconds[0] / seconds[1]


def threads(sets: list[Dataset]) -> None:
    training: dict[str, Any] = {data.name: next(folds(data)).training for data in sets[-2:]}
    training |= {_title(shape): synthetic.make(*shape) for shape in (GROWING[1], *HUGE)}
    training[f"{_title((100_000, 30, 10))}, mixed"] = synthetic.mixed(100_000)
    rows = {}
    for voting in VOTINGS:
        for name, (X, Y) in training.items():
            alone, shared = (_seconds(X, Y, 3, voting=voting, n_jobs=n) for n in (1, 2))
            rows[f"{voting}, {name}"] = alone, shared, alone / shared, _two_processes(X, Y, voting)
    columns = ["one thread, s", "two threads, s", "speed-up", "of two processes"]
    print(markdown(pd.DataFrame(rows, columns).T, "{:.2f}"), flush=True)


def _added_mebibytes(X: Any, Y: Any, voting: str) -> int:
    tracemalloc.start()
    timed_fit(X, Y, voting=voting)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return round(peak / 2**20)


def growth() -> None:
    rows = {}
    made = {_title(shape): synthetic.make(*shape) for shape in GROWING}
    made |= {
        f"{_title((16_000, 5000, n))}, topics": synthetic.topics(16_000, n) for n in (100, 1000)
    }
    for title, (X, Y) in made.items():
        seconds = {f"{own}, s": f"{_seconds(X, Y, 3, voting=own):.2f}" for own in VOTINGS}
        added = {f"{own}, MiB": str(_added_mebibytes(X, Y, own)) for own in VOTINGS}
        rows[title] = seconds | added
    print(markdown(pd.DataFrame(rows).T.rename_axis("rows × features × labels")), flush=True)


def peak_mebibytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 2**20 if sys.platform == "darwin" else peak / 2**10


def fresh_processes() -> ProcessPoolExecutor:
    # A process inherits its parent's peak memory, so these are forked from a small server.
    return ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1)


def _load_and_fit(path: Path, voting: str) -> tuple[float, float, int]:
    began = time.perf_counter()
    data = load_dataset(path)
    loading = time.perf_counter() - began
    return loading, timed_fit(data.X, data.Y, voting=voting)[1], round(peak_mebibytes())


def memory() -> None:
    rows = {}
    with fresh_processes() as fresh, tempfile.TemporaryDirectory() as folder:
        files = {_title(shape): Path(folder, f"{shape[0]}.arff") for shape in HUGE}
        for shape, path in zip(HUGE, files.values(), strict=True):
            synthetic.write_arff(path, *synthetic.make(*shape))
        files[f"{_title((10**6, 30, 10))}, CSV"] = path = Path(folder, "mixed.csv")
        pd.concat(synthetic.mixed(10**6), axis=1).to_csv(path, index=False)
        for title, path in files.items():
            for voting in VOTINGS:
                rows[f"{title}, {voting}"] = fresh.submit(_load_and_fit, path, voting).result()
    table = pd.DataFrame.from_dict(rows, "index", columns=["load, s", "fit, s", "peak, MiB"])
    print(markdown(table, "{:.1f}"), flush=True)
