"""How many labels that were spoilt on purpose `suspect_labels` puts at the top of its lists."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.progress import Figures, remembered
from benchmarks.protocol import print_table, with_spread
from mlcore import load_dataset, suspect_labels
from mlcore.support.arrays import Floats

# The method was developed on the seeds below 10.
SEEDS = range(100, 103)
N_SPOILT = {
    "tables/banking.csv": 100,
    "medical.arff": 100,
    "emotions.arff": 100,
    "tables/machines.csv": 30,  # The machines have fewer than 400 failures in all.
}


def count(folder: Path) -> None:
    rows = {}
    for name, n_spoilt in N_SPOILT.items():
        row = {"labels spoilt": str(n_spoilt)}
        for kind in ("missing", "wrong"):
            n_found = [_find_spoilt(folder / name, kind, n_spoilt, seed)["found"] for seed in SEEDS]
            row[f"found {kind}"] = with_spread(n_found, digits=0)
        rows[Path(name).stem] = row
    print_table(pd.DataFrame(rows).T)


@remembered
def _find_spoilt(path: Path, kind: str, n_spoilt: int, seed: int) -> Figures:
    """Spoil some labels, and count how many of them are among as many suspects of that kind."""
    data = load_dataset(path)
    Y = data.Y.to_numpy(np.float64)
    spoilt = _spoil(Y, kind, n_spoilt, np.random.default_rng(seed))
    suspects = suspect_labels(data.X, pd.DataFrame(spoilt, columns=data.Y.columns))
    top = suspects[suspects["suspect"] == kind].head(n_spoilt)
    label_numbers = data.Y.columns.get_indexer(pd.Index(top["label"]))
    return {"found": int((spoilt != Y)[top["row"], label_numbers].sum())}


def _spoil(Y: Floats, kind: str, n_spoilt: int, random: np.random.Generator) -> Floats:
    """Remove labels at random, or add some. A common label is added more often than a rare one.

    `Y` and the result have shape (n_rows, n_labels).
    """
    odds = (Y if kind == "missing" else (1 - Y) * Y.mean(axis=0)).ravel()
    cells = random.choice(Y.size, n_spoilt, replace=False, p=odds / odds.sum())
    spoilt = Y.copy()
    spoilt.flat[cells] = 1 - spoilt.flat[cells]
    return spoilt
