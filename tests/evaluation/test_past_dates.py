import numpy as np
import pandas as pd
import pytest

from mlcore.data.dataset import Dataset
from mlcore.data.encoding import encode_features
from mlcore.data.splits import Split
from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.rule_review import past_dates
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import RuleSet

DAYS = pd.date_range("1994-08-01", periods=10)
X = pd.DataFrame({"when": DAYS, "paid": DAYS, "x": range(10)})
DATA = Dataset("claims", X, pd.DataFrame({"fraud": [0, 1] * 5}))
SPLIT = Split(np.arange(8), np.arange(8, 10))  # Training ends on 1994-08-08.
BLANK = RuleSet((), encode_features(X).columns, ("fraud",), (0.5,))


def tried(*bodies):
    text = "\n".join(f"IF {body} THEN fraud" for body in bodies)
    return Inspection(parse_rules(text, BLANK), DATA, SPLIT)


@pytest.mark.parametrize(
    ("body", "columns"),
    [
        ("x > 1 AND when <= 1994-08-03", ["when"]),
        ("when <= 1994-08-08", ["when"]),
        ("when = 1994-08-03", ["when"]),
        ("1994-08-02 < when <= 1994-08-05", ["when"]),
        ("NOT (when > 1994-08-03 OR x > 1)", ["when"]),
        ("when < 1994-08-03 OR paid < 1994-08-03", ["when", "paid"]),
        ("when <= 1994-08-09", []),
        ("when > 1994-08-03", []),
        ("when != 1994-08-03", []),
        ("NOT when <= 1994-08-03", []),
        ("when <= 1994-08-03 OR x > 1", []),
        ("when is known AND x <= 3", []),
    ],
)
def test_a_rule_is_held_to_the_past_only_if_no_later_row_could_meet_it(body, columns):
    inspection = tried(body)
    assert past_dates.past_columns(inspection, inspection.rules[0].body) == columns


def test_rules_on_one_column_share_a_warning():
    inspection = tried("when < 1994-08-03", "x > 1", "when < 1994-08-05", "paid < 1994-08-05")
    assert [warning.split(", which")[0] for warning in past_dates.warnings(inspection)] == [
        "Only past dates in 'when' can meet rules 1, 3",
        "Only past dates in 'paid' can meet rule 4",
    ]
    assert past_dates.warnings(inspection, [1]) == []
