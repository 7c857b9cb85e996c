"""The decoy test: how much of a model is chance.

The labels are joined by a copy of them whose rows are shuffled. These decoys are as rare as the
labels and come in the same combinations, but have nothing to do with the features. So every vote
for a decoy is chance. A vote is one label of one rule with conditions.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.progress import Figures, remembered
from benchmarks.protocol import FEW_SEEDS, VOTINGS, learn_rules, print_table
from mlcore import load_dataset

FILES = (
    "tables/banking.csv",
    "enron.arff",
    "medical.arff",
    "yeast.arff",
    "emotions.arff",
    "foodtruck.arff",
)


def count(folder: Path) -> None:
    """Print how many votes go to decoys, and of how many, summed over the shuffles."""
    rows = {}
    for voting in VOTINGS:
        sums = {
            Path(name).stem: pd.DataFrame(
                _count_votes(folder / name, voting, seed) for seed in FEW_SEEDS
            ).sum()
            for name in FILES
        }
        sums["all"] = pd.DataFrame(sums).sum(axis=1)
        rows[voting] = {name: f"{n['for decoys']} of {n['all']:,}" for name, n in sums.items()}
    print_table(pd.DataFrame(rows).T)


@remembered
def _count_votes(path: Path, voting: str, seed: int) -> Figures:
    """Fit on all rows. The seed is that of the shuffle."""
    data = load_dataset(path)
    shuffled_rows = np.random.RandomState(seed).permutation(len(data.Y))
    # Without the labels' index, concat would put the shuffled rows back in their places.
    decoys = data.Y.iloc[shuffled_rows].set_axis(data.Y.index).add_prefix("decoy of ")
    rules = learn_rules(data.X, pd.concat([data.Y, decoys], axis=1), voting=voting)
    votes = [label for rule in rules if rule.n_conditions for label in rule.labels]
    return {"for decoys": sum(label in decoys.columns for label in votes), "all": len(votes)}
