"""The decoy test: how much of a model is chance.

The labels are joined by a copy of them whose rows are shuffled. These decoys are as rare as the
labels and come in the same combinations, but have nothing to do with the features. So every vote
for a decoy is chance. A vote is one label of one rule with conditions.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.protocol import VOTINGS, markdown, timed_fit
from mlcore import load_dataset
from mlcore.data.dataset import Dataset

FILES = (
    "tables/banking.csv",
    "enron.arff",
    "medical.arff",
    "yeast.arff",
    "emotions.arff",
    "foodtruck.arff",
)
# A small model has few votes, so its share swings from one shuffle to the next.
N_SHUFFLES = 3


def measure_all(folder: Path, **settings: Any) -> None:
    """Print the share of votes that go to decoys, and the number of votes that it is a share of.

    `settings` are parameters of GCClassifier, other than `voting`.
    """
    sets = [load_dataset(folder / name) for name in FILES]
    by_voting = {
        voting: pd.DataFrame({data.name: measure(data, voting=voting, **settings) for data in sets})
        for voting in VOTINGS
    }
    for figure, form in (("share to decoys", "{:.1%}"), ("all votes", "{:,.0f}")):
        table = pd.DataFrame({voting: found.loc[figure] for voting, found in by_voting.items()})
        table.loc["mean"] = table.mean()
        print(markdown(table.rename_axis(figure), form), flush=True)


def measure(data: Dataset, **settings: Any) -> pd.Series:
    """Fit on all rows, and return "share to decoys" and "all votes" as means over the shuffles."""
    shuffles = [_measure_shuffle(data, seed, **settings) for seed in range(N_SHUFFLES)]
    return pd.DataFrame(shuffles).mean()


def _measure_shuffle(data: Dataset, seed: int, **settings: Any) -> dict[str, float]:
    """Count the votes of one fit. A model without votes has a share of 0."""
    shuffled_rows = np.random.RandomState(seed).permutation(len(data.Y))
    # Without the labels' index, concat would put the shuffled rows back in their places.
    decoys = data.Y.iloc[shuffled_rows].set_axis(data.Y.index).add_prefix("decoy of ")
    model, _ = timed_fit(data.X, pd.concat([data.Y, decoys], axis=1), **settings)
    votes = [label for rule in model.rules_ if rule.n_conditions for label in rule.labels]
    n_decoy_votes = sum(label in decoys.columns for label in votes)
    return {"share to decoys": n_decoy_votes / max(1, len(votes)), "all votes": len(votes)}
