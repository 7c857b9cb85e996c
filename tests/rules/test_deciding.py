from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from mlcore import DataError, load_model, make_learner
from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.decision.thresholds import OBJECTIVES
from mlcore.decision.trees import all_sets
from mlcore.evaluation.inspection import Inspection
from mlcore.metrics import METRICS, score
from mlcore.rules.editing import Draft
from mlcore.rules.explaining import explain
from mlcore.rules.exports import export
from mlcore.rules.parsing import RuleSyntaxError, parse_rules
from mlcore.rules.ruleset import Decision, RuleSet
from tests.rules.test_exports import python_predictions, sql_predictions

GFM, TOP_2 = Decision("gfm"), Decision("top", k=2)
CHOICES = [Decision(), *(Decision(objective=name) for name in OBJECTIVES), GFM, TOP_2]
SPLIT = Split(np.arange(400), np.arange(400, 500))
RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(500, 4)), columns=list("pqrs"))
Y = (X + RANDOM.logistic(size=X.shape) > [0, 1, 2, 3]).astype(int).set_axis(list("abcd"), axis=1)
BLANK = RuleSet((), (Column("p", "number"),), ("a", "b", "c"), (0.5,) * 3, "weighted", (1,) * 3)


@cache
def learner():
    return make_learner("ender", n_rules=20, random_state=0).fit(X[:400], Y[:400])


def draft_of(labels=Y):
    return Draft(learner().rules_, X, labels, SPLIT.train)


def test_each_objectives_threshold_serves_it_and_a_switch_does_what_was_foreseen():
    draft, tried = draft_of(), Inspection(learner().rules_, Dataset("noisy", X, Y), SPLIT)
    models = {choice.title: tried.of(draft.under(choice)) for choice in CHOICES}
    table = pd.DataFrame(
        {
            name: {t: model.score(name, "train") for t, model in models.items()}
            for name in OBJECTIVES
        }
    )
    for name in OBJECTIVES:
        gains = table[name] * (-1 if METRICS[name].is_loss else 1)
        assert gains[Decision(objective=name).title] > gains.filter(like="One").max() - 0.02
    assert table.hamming[Decision(objective="hamming").title] < table.hamming.iloc[0] - 0.01
    for choice in CHOICES:
        draft.decide_by(choice)
        assert draft.rules.rules == draft.learned.rules
        scores = [score(name, Y[:400], draft.rules.predict(X[:400])) for name in OBJECTIVES]
        assert scores == table.loc[choice.title].tolist()
    draft.decide_by(Decision())
    assert draft.rules == draft.learned
    draft.undo()
    assert draft.rules.decision == TOP_2


def test_tuning_reads_training_rows_alone_and_labels_by_name():
    other = pd.concat([Y[:400], 1 - Y[400:]]).iloc[:, ::-1].assign(extra=1)
    ours, theirs = draft_of(), draft_of(other)
    assert [ours.under(c) for c in CHOICES] == [theirs.under(c) for c in CHOICES]
    assert ours.best_k("micro_f1") == theirs.best_k("micro_f1")
    assert (ours.best_k("hamming"), draft_of(Y * 0 + 1).best_k("hamming")) == (1, 4)


def test_gfm_gives_the_set_with_the_best_expected_f1():
    rules, sets = draft_of().under(GFM), all_sets(4).astype(int)
    both = sets.sum(1) + sets.sum(1)[:, None]
    f1 = np.where(both, 2 * sets @ sets.T / both.clip(1), 1)
    chances = rules.predict_proba(X)[:, None]
    expected = np.where(sets, chances, 1 - chances).prod(axis=2) @ f1
    chosen = rules.predict(X) @ [8, 4, 2, 1]
    assert expected[np.arange(len(X)), chosen] == pytest.approx(expected.max(axis=1))


@pytest.mark.parametrize("decision", CHOICES, ids=lambda choice: choice.title)
def test_a_decision_is_saved_and_each_export_carries_it_or_refuses(decision, tmp_path):
    rules = draft_of().under(decision)
    expected = rules.predict(X).tolist()
    learner().saved_model(rules).save(tmp_path / "m.json")
    loaded = load_model(tmp_path / "m.json")
    assert (loaded.rules_, loaded.predict(X).tolist()) == (rules, expected)
    text = export(rules, "text")
    assert parse_rules(text, rules) == rules
    stranger = replace(rules, baselines=(0.5,) * 4, pass_marks=(0,) * 4, decision=GFM)
    assert parse_rules(text, stranger).predict(X).tolist() == expected
    if decision == GFM:
        for form in ("python", "sql"):
            with pytest.raises(DataError, match="cannot carry GFM"):
                export(rules, form)
    else:
        assert python_predictions(rules, X[:80].to_dict("records")) == expected[:80]
        assert sql_predictions(rules, X) == expected


def test_top_k_counts_the_starts_and_gives_a_tie_to_the_earlier_label():
    rules = parse_rules("IF p > 0 THEN c +3\nIF p > 1 THEN c +1\nc STARTS -3\nPREDICT TOP 2", BLANK)
    rows, expected = pd.DataFrame({"p": [0, 1, 2]}), [[1, 1, 0], [1, 1, 0], [1, 0, 1]]
    assert rules.predict(rows).tolist() == sql_predictions(rules, rows) == expected
    assert python_predictions(rules, rows.to_dict("records")) == expected
    verdicts = [(v.label, v.rank, v.predicted) for v in explain(rules, rows[2:])]
    assert verdicts == [("c", 1, True), ("a", 2, True), ("b", 3, False)]


def test_sql_ranks_fifty_labels_and_refuses_more():
    def ranking(n):
        labels, rising = tuple(f"y{i}" for i in range(n)), tuple(np.linspace(0, 1, n))
        return RuleSet((), BLANK.columns, labels, rising, "weighted", (0,) * n, TOP_2)

    assert sql_predictions(ranking(50), X[:1]) == [[0] * 48 + [1, 1]]
    with pytest.raises(DataError, match="more than 50 labels"):
        export(ranking(51), "sql")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("PREDICT TOP 4", "from 1 to 3"),
        ("PREDICT TOP 1.5", "whole number"),
        ("PREDICT all", "TOP and a number, or GFM"),
        ("a STARTS 501", "up to 500"),
    ],
)
def test_a_mistake_in_a_typed_decision_is_named(line, message):
    with pytest.raises(RuleSyntaxError, match=message):
        parse_rules(line, BLANK)


def test_the_words_of_a_decision_may_be_names_too():
    like = replace(BLANK, columns=(Column("starts", "number"),), labels=("predict", "starts", "c"))
    rules = parse_rules("IF starts > 1 THEN predict +2\npredict STARTS 4\nPREDICT GFM", like)
    assert (len(rules), rules.starts, rules.decision) == (1, (4, 0, 0), GFM)
    assert parse_rules(str(rules), like) == rules


def test_a_decision_that_does_not_fit_is_refused():
    with pytest.raises(DataError, match="only weighted voting"):
        Draft(replace(BLANK, voting="any", pass_marks=()), X, Y[["a", "b", "c"]]).decide_by(GFM)
    for decision in (Decision("top"), Decision("best"), Decision(objective="coverage")):
        with pytest.raises(DataError, match="cannot decide in that way"):
            draft_of().decide_by(decision)
