"""How many labels that were spoilt on purpose `suspect_labels` puts at the top of its lists."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.protocol import markdown
from mlcore import load_dataset, suspect_labels
from mlcore.data.dataset import Dataset

# The method was developed on the seeds below 10.
SEEDS = range(100, 105)
# With how many labels to spoil. The machines have fewer than 400 failures in all.
SETS = {"tables/banking.csv": 100, "medical.arff": 100, "emotions.arff": 100}
SETS |= {"tables/machines.csv": 30}


def measure_all(folder: Path) -> None:
    rows = {}
    for name, count in SETS.items():
        data = load_dataset(folder / name)
        for kind in ("missing", "wrong"):
            found = [n_found(data, kind, count, seed) for seed in SEEDS]
            rows[f"{Path(name).stem}, {count} {kind}"] = np.mean(found), min(found), max(found)
    table = pd.DataFrame(rows, ["found", "least", "most"]).T
    print(markdown(table, "{:.1f}"))


def n_found(data: Dataset, kind: str, count: int, seed: int) -> int:
    """Spoil `count` labels, and return how many of them are among as many suspects of that kind."""
    Y = data.Y.to_numpy(np.float64)
    spoilt = _spoilt(Y, kind, count, np.random.default_rng(seed))
    suspects = suspect_labels(data.X, pd.DataFrame(spoilt, columns=data.Y.columns))
    top = suspects[suspects["suspect"] == kind].head(count)
    return int((spoilt != Y)[top["row"], data.Y.columns.get_indexer(pd.Index(top["label"]))].sum())


def _spoilt(Y: NDArray, kind: str, count: int, random: np.random.Generator) -> NDArray:
    """Remove labels at random, or add some. A common label is added more often than a rare one."""
    odds = (Y if kind == "missing" else (1 - Y) * Y.mean(axis=0)).ravel()
    cells = random.choice(Y.size, count, replace=False, p=odds / odds.sum())
    spoilt = Y.copy()
    spoilt.flat[cells] = 1 - spoilt.flat[cells]
    return spoilt
