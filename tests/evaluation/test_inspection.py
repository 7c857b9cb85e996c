from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, roc_auc_score

from mlcore import GCClassifier
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.rule_review.ablation import condition_table, score_without
from mlcore.evaluation.rule_review.distributions import value_shares
from mlcore.rules.editing import Draft
from mlcore.rules.parsing import parse_rules
from tests.rules.toy import ALL, ANY, BLANK, DATA, WEIGHTED, X, Y
from tests.tables import mixed_table


def test_a_rules_figures_are_the_worked_ones():
    tried = Inspection(ANY, DATA, ALL)
    first = tried.rule_table.loc[1]
    interval = binomtest(2, 3).proportion_ci(method="wilson")
    figures = first[
        [f"train_{n}" for n in ("coverage", "precision", "recall", "lift", "low", "high")]
    ]
    assert figures.tolist() == pytest.approx([3, 2 / 3, 1 / 2, 4 / 3, *interval])
    assert first.warning == "few rows"
    assert [rows.tolist() for rows in tried.outcomes(0, "train")] == [[2, 4], [6], [5, 7]]
    assert tried.uncovered("a", "train").tolist() == [5, 7]
    assert tried.label_table("train").loc["a", ["tp", "fp", "fn", "tn"]].tolist() == [2, 1, 2, 3]


def test_a_weighted_rule_is_judged_by_its_strongest_vote():
    tried = Inspection(WEIGHTED, DATA, ALL)
    assert tried.rule_table.loc[2, ["train_precision", "train_recall"]].tolist() == [1, 4 / 5]
    assert tried.overlap([0, 1]).tolist() == [[1, 1], [3 / 4, 1]]


def test_a_rule_that_fails_on_held_out_rows_is_marked():
    features = pd.concat([X] * 20, ignore_index=True)
    labels = pd.concat([Y] * 10 + [Y.assign(b=0)] * 10, ignore_index=True)
    tried = Inspection(
        ANY, Dataset("drift", features, labels), Split(*np.arange(160).reshape(2, -1))
    )
    assert tried.rule_table.warning.tolist() == ["", "worse held out"]


@pytest.mark.parametrize("voting", ["any", "weighted"])
def test_what_an_edit_would_do_is_what_it_does(voting):
    data, split = Dataset("mixed", *mixed_table(200)), Split(np.arange(150), np.arange(150, 200))
    rules = (
        GCClassifier(voting=voting, max_conditions=12, random_state=0).fit(data.X, data.Y).rules_
    )
    tried, draft = Inspection(rules, data, split), Draft(rules, data.X, data.Y, split.train)
    for place in range(len(rules)):
        for number, foreseen in enumerate(
            condition_table(tried, place, "jaccard", "test").itertuples()
        ):
            draft.drop_condition(place, number)
            after = Inspection(draft.rules, data, split)
            assert foreseen.score == after.score("jaccard", "test")
            assert foreseen.coverage == after.rule_table.test_coverage.iloc[place]
            draft.undo()
        draft.switch_off(place)
        without = tried.of(draft.rules).score("jaccard", "test")
        assert score_without(tried, place, "jaccard", "test") == without
        draft.undo()


def test_each_vote_is_judged_by_itself():
    tried = Inspection(WEIGHTED, DATA, ALL)
    for (place, label), figures in tried.votes.items():
        met = Y[label][WEIGHTED.fires(X)[:, place]]
        is_for = WEIGHTED.votes[label][place] > 0
        assert (figures["train_hits"], figures["train_judged"]) == ((met == is_for).sum(), len(met))
    assert len(tried.votes) > len(WEIGHTED)


def test_a_features_values_are_shared_out_over_the_rows_with_and_without_the_labels():
    tried = Inspection(ANY, DATA, ALL)
    by_category = value_shares(tried, ANY[1], "c")
    assert by_category.T.to_dict("list") == {"q": [1, 1 / 5], "p": [0, 4 / 5]}
    by_number = value_shares(tried, ANY[0], "x")
    assert list(by_number.index) == [1, 2, 3, 4, 5, 6, 7]
    assert list(by_number["with"] * 4) == [0, 0, 1, 0, 1, 1, 0]  # The fourth row has a gap.


def test_a_far_outlier_does_not_squash_the_other_values_into_one_bin():
    features = pd.DataFrame({"x": [*range(399), 1e9], "c": "p"})
    data = Dataset("far", features, pd.concat([Y] * 50, ignore_index=True))
    tried = Inspection(ANY, data, Split(np.arange(400), np.arange(0)))
    shares = value_shares(tried, ANY[0], "x")
    assert shares.sum().tolist() == pytest.approx([1, 1])
    assert shares.max(axis=None) < 0.06


def test_the_table_of_scores_has_the_unedited_rules_only_if_they_differ():
    learned = Inspection(ANY, DATA, Split(np.arange(4), np.arange(4, 8)))
    assert list(learned.score_table(learned)) == ["held-out rows", "baseline", "training rows"]
    scores = learned.of(BLANK).score_table(learned).loc["micro_f1"]
    assert (scores["held-out rows"], scores["unedited"]) == (0, 0.5)


def test_one_label_gets_six_scores_and_their_baselines():
    rules = parse_rules("IF x > 4 THEN a", replace(BLANK, labels=("a",), baselines=(0.1,)))
    tried, chances = Inspection(rules, Dataset("one", X, Y[["a"]]), ALL), rules.predict_proba(X)
    assert tried.score_table().T.to_dict("list") == {
        "micro_f1": pytest.approx([4 / 7, 2 / 3]),
        "micro_precision": pytest.approx([2 / 3, 1 / 2]),
        "micro_recall": [1 / 2, 1],
        "subset": [5 / 8, 1 / 2],
        "auc": pytest.approx([roc_auc_score(Y.a, chances), 1 / 2]),
        "pr_auc": pytest.approx([average_precision_score(Y.a, chances), 1 / 2]),
    }
    assert tried.baseline_score("hamming", "train") == 1 / 2


def test_classes_have_no_duplicates_of_accuracy_unless_a_row_may_get_several():
    data = Dataset("classes", X, Y.assign(b=1 - Y.a))
    one_each = Inspection(parse_rules("IF x > 4 THEN a", replace(BLANK, voting="class")), data, ALL)
    assert {"micro_f1", "jaccard", "subset"} & set(one_each.scores("train")) == {"micro_f1"}
    assert {"micro_f1", "jaccard", "subset"} <= set(one_each.of(ANY).scores("train"))
