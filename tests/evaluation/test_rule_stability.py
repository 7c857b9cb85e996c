from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import precision_recall_curve

from mlcore.evaluation.decisions import trade_offs
from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.rule_review.rule_stability import changes, times_found
from mlcore.rules.parsing import parse_rules
from tests.runs.making import DATA, SUBJECT, fitted


@pytest.fixture(scope="module")
def read():
    like = fitted(generations=0).rules_
    return lambda *lines: parse_rules("\n".join(lines), replace(like, rules=()))


def test_rules_come_go_and_move(read):
    before = read("IF size > 11 THEN big", "IF size > 12 THEN warm", "IF count > 2 THEN big")
    after = read("IF size > 11 THEN big", "IF count > 3 THEN big", "IF count < 1 THEN big")
    came, went, moved = changes(before, after)
    assert [before.rule_text(rule) for rule in (*came, *went, *moved[0])] == [
        "IF count < 1 THEN big",
        "IF size > 12 THEN warm",
        "IF count > 2 THEN big",
        "IF count > 3 THEN big",
    ]


def test_a_rule_is_found_again_by_its_shape_or_its_rows(read):
    tried = Inspection(read("IF size > 11 THEN big, warm"), DATA, SUBJECT.split)
    others = [
        read("IF size > 16 THEN big"),
        read("IF size > 11 AND count < 4 THEN big, warm"),
        read("IF size < 11 THEN big", "IF size > 11 THEN late"),
    ]
    assert times_found(tried, others) == {(0, "big"): 2, (0, "warm"): 1}


def test_the_curve_of_points_lies_on_scikit_learns():
    rules, test = fitted(voting="weighted", generations=3).rules_, SUBJECT.split.test
    curve = trade_offs.by_points(Inspection(rules, DATA, SUBJECT.split), "big")
    totals = rules.tally(rules.fires(DATA.X))[test, 0]
    theirs = np.column_stack(precision_recall_curve(DATA.Y.big.iloc[test], totals)[:2])
    assert len(curve) > 1
    for point in curve[["precision", "recall"]].to_numpy():
        assert np.isclose(theirs, point).all(axis=1).any()
