"""The sentence about a rule, the counts of its rows and its table of conditions agree."""

from dataclasses import replace

import pandas as pd
import pytest

from mlcore.data.dataset import Dataset, Reading
from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.rule_review.ablation import condition_table
from mlcore.rules.display import rule_html
from mlcore.rules.parsing import parse_rules
from pages.views.rules.rule_detail import how_often_right, outcome_counts
from tests.rules.toy import ALL, BLANK, X

Y = pd.DataFrame({"a": [1, 1, 1, 1, 1, 0, 1, 0], "b": [1, 0, 1, 1, 0, 0, 1, 0]}, dtype=float)
PARTLY_KNOWN = Y.assign(a=Y.a.mask(X.x == 3))
WEIGHTS = [1, 3, 0, 0.5, 0.5, 1, 0.5, 0.5]


def tried_on(labels, voting, weights=None):
    data = Dataset("toy", X, labels)
    if weights:
        reading = Reading("CSV", None, 1, ["a", "b"], None, {}, {}, weight="w")
        data = replace(data, aside=pd.DataFrame({"w": weights}), reading=reading)
    rules = parse_rules("IF x > 1 THEN a, b", replace(BLANK, voting=voting))
    return Inspection(rules, data, ALL)


@pytest.mark.parametrize(
    ("tried", "label", "sentence", "counts"),
    [
        (
            tried_on(Y, "any"),
            "a",
            "fires on 6 training rows, and is right on 5 (those that have a)",
            [5, 1, 1],
        ),
        (
            tried_on(Y, "any"),
            "b",
            "fires on 6 training rows, and is right on 3 (those that have b)",
            [3, 3, 1],
        ),
        (
            tried_on(Y, "first"),
            None,
            "fires first on 6 training rows, and is right on 3 (those",
            [3, 3, 1],
        ),
        (
            tried_on(PARTLY_KNOWN, "any"),
            "a",
            "5 training rows that can be scored, and is",
            [4, 1, 1],
        ),
        (tried_on(PARTLY_KNOWN, "first"), None, "6 training rows, and is right on 3", [3, 3, 1]),
        (
            tried_on(Y, "any", WEIGHTS),
            "b",
            "scored, or 6 by weight, and is right on 1 ",
            [1, 5, 1],
        ),
    ],
)
def test_a_rule_with_two_labels(tried, label, sentence, counts):
    (line,), tried = rule_html.grouped(tried.rules)[label], tried.about(label)
    assert sentence in how_often_right(tried, line, "train")
    assert list(outcome_counts(tried, line, "train").values()) == counts
    listed = [
        len(rows) if tried.weights is None else tried.weights[rows].sum()
        for rows in tried.outcomes(0, "train")
    ]
    assert listed == pytest.approx(counts, abs=0.5)
    # Without its one condition, the rule meets every row.
    (dropped,) = condition_table(tried, 0, "micro_f1", "train").itertuples()
    assert dropped.judged * dropped.precision == pytest.approx(listed[0] + listed[2])
