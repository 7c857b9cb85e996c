"""The folds, and measuring one learner on them."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlcore import GCClassifier, load_dataset, metrics
from mlcore.data.dataset import Dataset

N_FOLDS, LARGE = 5, 5000
VOTINGS = ("any", "weighted")


class Fold(NamedTuple):
    data: Dataset
    held: Any

    @property
    def training(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.data.X[~self.held], self.data.Y[~self.held]

    def scores(self, predicted: Any) -> dict[str, float]:
        return metrics.evaluate(self.data.Y[self.held], predicted)


def data_files(folder: Path) -> list[Path]:
    """List the NAME.arff files that have a NAME.xml, the smallest first."""
    paths = [path for path in folder.glob("*.arff") if path.with_suffix(".xml").exists()]
    return sorted(paths, key=lambda path: path.stat().st_size)


def load_all(folder: Path) -> list[Dataset]:
    return [load_dataset(path) for path in data_files(folder)]


def folds(data: Dataset) -> Iterator[Fold]:
    """Yield the five folds, or for a large data set the first."""
    fold_of = np.random.RandomState(0).permutation(len(data.Y)) % N_FOLDS
    for fold in range(1 if len(data.Y) > LARGE else N_FOLDS):
        yield Fold(data, fold_of == fold)


def timed_fit(X: Any, Y: Any, **settings: Any) -> tuple[GCClassifier, float]:
    model = GCClassifier(random_state=0).set_params(**settings)
    began = time.perf_counter()
    return model.fit(X, Y), time.perf_counter() - began


def measure(fold: Fold, **settings: Any) -> dict[str, float]:
    model, seconds = timed_fit(*fold.training, **settings)
    scores = fold.scores(model.predict(fold.data.X[fold.held]))
    return scores | {"conditions": model.rules_.n_conditions, "seconds": seconds}


def measure_peer(fold: Fold, name: str, python: Path) -> dict[str, float]:
    X, nominal = _peer_input(fold)
    predicted, facts = run_peer(
        name, python, X[~fold.held], fold.training[1], X[fold.held], nominal
    )
    return fold.scores(predicted) | facts


def run_peer(
    name: str, python: Path, X: Any, Y: Any, X_test: Any, nominal: Any = ()
) -> tuple[Any, dict[str, float]]:
    """Return a peer's predictions, and its size and time."""
    with tempfile.TemporaryDirectory() as folder:
        given, result = Path(folder, "fold.npz"), Path(folder, "result.npz")
        np.savez(given, X=X, Y=np.asarray(Y, np.uint8), X_test=X_test, nominal=nominal)
        subprocess.run(
            [python, Path(__file__).with_name("peers.py"), name, given, result], check=True
        )
        with np.load(result) as found:
            return found["predicted"], {key: float(found[key]) for key in ("conditions", "seconds")}


def _peer_input(fold: Fold) -> tuple[Any, Any]:
    """Drop constant columns, and make two-valued ones numbers whose common value is 0."""
    columns, nominal = [], []
    for _, series in fold.data.X.items():  # noqa: PERF102
        categorical = isinstance(series.dtype, pd.CategoricalDtype)
        values = np.asarray(series.cat.codes if categorical else series, np.float32)
        distinct, counts = np.unique(values[~fold.held], return_counts=True)
        if len(distinct) > 1:
            nominal.append(categorical and len(distinct) > 2)
            columns.append(values != distinct[counts.argmax()] if len(distinct) == 2 else values)
    return np.column_stack(columns).astype(np.float32), np.flatnonzero(nominal)


def markdown(table: pd.DataFrame, form: str = "{:.3f}") -> str:
    rows: list[list[Any]] = [
        [table.index.name or "", *table.columns],
        ["---", *["---:"] * table.shape[1]],
    ]
    for name, *cells in table.itertuples():
        rows.append([name, *(form.format(c) if isinstance(c, float) else c for c in cells)])
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows) + "\n"
