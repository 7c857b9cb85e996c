"""Measuring the peers, which need a later Python and so have an environment of their own."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.progress import Figures, remembered
from benchmarks.protocol import Fold
from mlcore import metrics
from mlcore.support.arrays import Floats

HERE = Path(__file__).parent
ENVIRONMENT = HERE.parent / ".venv-peers"


@cache
def _interpreter() -> Path:
    """Install the peers, and return the Python that has them."""
    python = ENVIRONMENT / "bin" / "python"
    if not python.exists():
        subprocess.run(["python3.13", "-m", "venv", ENVIRONMENT], check=True)
    install = ["-m", "pip", "install", "--quiet", "-r", str(HERE / "peer-requirements.txt")]
    subprocess.run([python, *install], check=True, stdout=sys.stderr)
    return python


def run_peers(
    names: Iterable[str], X: Any, Y: Any, X_held_out: Any, nominal: Sequence[int] = ()
) -> dict[str, Figures]:
    """Return what `peers.py` says of each peer: its answers for the held-out rows, and more."""
    with tempfile.TemporaryDirectory() as folder:
        given, result = Path(folder, "fold.npz"), Path(folder, "result.json")
        np.savez(given, X=X, Y=np.asarray(Y, np.uint8), X_held_out=X_held_out, nominal=nominal)
        subprocess.run([_interpreter(), HERE / "peers.py", given, result, *names], check=True)
        return json.loads(result.read_text("utf-8"))


@remembered
def measure_peers(fold: Fold, names: tuple[str, ...]) -> Figures:
    """Return for each peer the figures of `protocol.measure`, and its "seconds"."""
    X, nominal = _best_input(fold)
    Y_training, Y_held_out = fold.training[1], fold.held_out[1]
    results = run_peers(names, X[~fold.is_held_out], Y_training, X[fold.is_held_out], nominal)
    for result in results.values():
        predicted = np.array(result.pop("predicted"))
        result.update(metrics.evaluate(Y_held_out, predicted))
    return results


def _best_input(fold: Fold) -> tuple[Floats, list[int]]:
    """Drop constant columns, and make two-valued ones numbers whose common value is 0.

    Return a matrix of shape (n_rows, n_columns), and which of its columns are still categories.
    """
    columns: list[Floats] = []
    nominal = []
    is_training = ~fold.is_held_out
    for name in fold.data.X:
        series = fold.data.X[name]
        is_categorical = isinstance(series.dtype, pd.CategoricalDtype)
        values = np.asarray(series.cat.codes if is_categorical else series, np.float32)
        distinct, counts = np.unique(values[is_training], return_counts=True)
        if len(distinct) == 2:
            columns.append(values != distinct[counts.argmax()])
        elif len(distinct) > 2:
            if is_categorical:
                nominal.append(len(columns))
            columns.append(values)
    return np.column_stack(columns).astype(np.float32), nominal
