"""Eight rows and two rule sets, small enough to work by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import RuleSet

X = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6, 7, np.nan], "c": pd.Categorical(list("pqpqpqpq"))})
Y = pd.DataFrame({"a": [0, 0, 1, 0, 1, 1, 0, 1], "b": [0, 1, 0, 1, 0, 1, 0, 0]})
DATA, ALL = Dataset("toy", X, Y), Split(np.arange(8), np.arange(0))
COLUMNS = (Column("x", "number"), Column("c", "category", ("p", "q")))
BLANK = RuleSet((), COLUMNS, ("a", "b"), (0.1, 0.1))
ANY = parse_rules("IF x > 2 AND c = p THEN a\nIF c = q THEN b", BLANK)
WEIGHTED = parse_rules(
    "IF x > 2 AND c = p THEN a +5\nIF c = p THEN a +1, b -4\nIF x > 1 THEN b +3\na NEEDS 6",
    replace(BLANK, voting="weighted", pass_marks=(0, 2)),
)
