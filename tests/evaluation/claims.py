"""Synthetic insurance claims, and a rule that finds the frauds under only one kind of policy."""

import numpy as np
import pandas as pd

from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.evaluation.inspection import Inspection
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import RuleSet

RULES = parse_rules(
    "IF amount > 0.8 THEN fraud", RuleSet((), (Column("amount", "number"),), ("fraud",), (0.05,))
)


def claims(n_rows=2000, seed=0, blind_spot=True, groups=None):
    """Try the rule on held-out claims. With a blind spot, collision frauds are the small ones."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"amount": random.random(n_rows)})
    aside = pd.DataFrame(
        {
            "policy": pd.Categorical(random.choice(["perils", "collision", "liability"], n_rows)),
            "filed": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(0, 365, n_rows), "D"),
            **{f"noise {n}": random.integers(0, 5, n_rows) for n in range(10)},
        }
    )
    if blind_spot:
        signal = np.where(aside.policy == "collision", 1 - X.amount, X.amount)
    else:
        signal = X.amount
    Y = pd.DataFrame({"fraud": random.random(n_rows) < np.where(signal > 0.8, 0.6, 0.05)})
    data = Dataset("claims", X, Y.astype(int), aside=aside)
    return Inspection(RULES, data, Split(np.arange(0), np.arange(n_rows)), groups)
