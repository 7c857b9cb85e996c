"""The time that `load_dataset` takes, beside liac-arff on ARFF and pandas on CSV."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import arff
import numpy as np
import pandas as pd

from benchmarks import synthetic
from benchmarks.protocol import print_table
from mlcore import load_dataset

ARFF_FORMS = {"scene": arff.DENSE, "tmc2007-500": arff.COO}
"""The largest dense file and the largest sparse one, and how liac-arff is to return them."""


def compare(folder: Path) -> None:
    rows = {}
    for name, form in ARFF_FORMS.items():
        path = folder / f"{name}.arff"
        rows[path.name] = _race(partial(load_dataset, path), partial(_read_with_liac, path, form))
    tables = {
        "CSV, 300,000 × 40, mixed": pd.concat(synthetic.mixed(300_000), axis=1),
        "CSV, 500 × 20,000, decimals": _wide_table(),
    }
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "table.csv")
        for title, table in tables.items():
            table.to_csv(path, index=False)
            rows[title] = _race(partial(load_dataset, path), partial(pd.read_csv, path))
    print_table(pd.DataFrame(rows).T, "{:.2f}")


def _read_with_liac(path: Path, form: int) -> object:
    with path.open(encoding="utf-8") as file:
        return arff.load(file, encode_nominal=True, return_type=form)


def _wide_table() -> pd.DataFrame:
    """Return a synthetic table of 500 rows, whose last column is a label."""
    features = np.random.default_rng(0).normal(size=(500, 20_000)).round(4)
    return pd.DataFrame(features).add_prefix("x").assign(label=(features[:, 0] > 0).astype(int))


def _race(ours: Callable[[], object], rival: Callable[[], object]) -> pd.Series:
    """Return the best of three readings by turns, in seconds of the processor and of the clock."""
    turns = [_time("ours", ours) | _time("rival", rival) for _ in range(3)]
    return pd.DataFrame(turns).min()


def _time(title: str, read: Callable[[], object]) -> dict[str, float]:
    processor, clock = time.process_time(), time.perf_counter()
    read()
    return {
        f"{title}, processor": time.process_time() - processor,
        f"{title}, clock": time.perf_counter() - clock,
    }
