"""Guidance is judged by what the rules predict, and not by the code that bars them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore import DataError, GCClassifier, make_learner
from mlcore.data.columns import Column
from mlcore.data.samples import load_sample
from mlcore.rules.expressions import Condition, Formula, conditions, readings
from mlcore.rules.guidance.statements import Ban, Use
from mlcore.rules.guidance.text import read_guidance
from mlcore.rules.ruleset import RuleSet

BOTH_VOTINGS = pytest.mark.parametrize("voting", ["any", "weighted"])
LEVELS = pd.CategoricalDtype(["low", "mid", "high"], ordered=True)
DIRECTED = ["a", "b", "signed", "gappy", "level", "smoker", "day"]


def table(n=1200, seed=0):
    """Labels that follow laws, ranges and gaps, and share their rules."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(1, 9, (n, 2)).round(2), columns=["a", "b"])
    X["signed"] = random.normal(size=n).round(2)
    X["gappy"] = pd.Series(random.integers(9, size=n)).mask(random.random(n) < 0.2)
    X["level"] = pd.Categorical(random.choice(LEVELS.categories, n), dtype=LEVELS)
    X["smoker"] = pd.Categorical(random.choice(["no", "yes"], n))
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(90, size=n), "D")
    X["colour"] = pd.Categorical(random.choice(["red", "green", "blue"], n))
    shared = (X.smoker == "no") & (X.level == "mid")
    Y = {
        "p": (X.a - X.b > 2) | shared,
        "q": (X.a * X.signed > 3) | shared | X.gappy.isna(),
        "r": (X.gappy.between(3, 5) & (X.colour == "red")) | (X.day < "2024-01-20"),
    }
    return X, pd.DataFrame(Y).astype(int)


X, Y = table()
TARGETS = {
    "labels": Y,
    "classes": pd.Series(np.select([Y.p == 1, Y.q == 1], ["p", "q"], "r")),
    "grades": pd.Series(pd.Categorical(Y.sum(axis=1).clip(upper=2), ordered=True), name="g"),
}


def fitted(guidance, y=Y, **changes):
    changes = {"generations": 4, "random_state": 0} | changes
    return GCClassifier(guidance=guidance, **changes).fit(X, y)


def sweep(rules, column, label):
    """Predict a label for some rows, as a column goes through its values from the lowest up."""
    values = X[column].dropna().sort_values().iloc[:: len(X) // 25]
    rows = X.iloc[np.tile(np.arange(200), len(values))]
    rows = rows.assign(**{column: values.repeat(200).array})
    return rules.predict(rows)[:, rules.labels.index(label)].reshape(len(values), -1)


def test_without_guidance_there_is_something_to_forbid():
    rules = fitted(None).rules_
    tests = [test for rule in rules for test in conditions(rule.body)]
    assert any(isinstance(test, Formula) for test in tests)
    assert any(test.value is None for test in tests)
    assert any(len(rule.labels) > 1 for rule in rules)
    assert (np.diff(sweep(rules, "b", "p"), axis=0) < 0).any()


@BOTH_VOTINGS
@settings(max_examples=20)
@given(st.data())
def test_bans_directions_and_lengths_hold_at_every_size(voting, data):
    outcome = data.draw(st.sampled_from(["labels", "labels", "classes", "grades"]))
    names = ["g ≥ 1", "g ≥ 2"] if outcome == "grades" else list(Y)
    pairs = st.tuples(st.sampled_from(names), st.sampled_from(DIRECTED))
    verbs = st.sampled_from(["RISES", "FALLS", "NEVER"])
    told = data.draw(st.dictionaries(pairs, verbs, min_size=1, max_size=5))
    unused, longest = data.draw(st.sampled_from(list(X))), data.draw(st.sampled_from([1, 2, 3, 50]))
    no_gaps = data.draw(st.booleans())
    lines = [f"NEVER {unused}", f"AT MOST {longest} CONDITIONS", "NEVER missing" * no_gaps]
    for (label, column), verb in told.items():
        is_ban = verb == "NEVER"
        lines.append(
            f'NEVER {column} FOR "{label}"' if is_ban else f'"{label}" {verb} WITH {column}'
        )
    model = fitted("\n".join(lines), TARGETS[outcome], voting=voting)
    for rules in (model.rules_, model.path_[-1], model.path_[len(model.path_) // 2]):
        assert unused not in {column.name for column in rules.used_columns}
        assert all(rule.n_conditions <= longest for rule in rules)
        tests = [test for rule in rules for test in conditions(rule.body)]
        assert not (no_gaps and any(test.value is None for test in tests))
        for (label, column), verb in told.items():
            steps = set(np.diff(sweep(rules, column, label), axis=0).ravel())
            assert steps <= {"RISES": {0, 1}, "FALLS": {0, -1}, "NEVER": {0}}[verb]


@BOTH_VOTINGS
def test_a_ban_binds_the_search_so_that_a_stand_in_is_found(voting):
    twins = X.assign(twin=(X.a + np.random.default_rng(0).normal(0, 0.3, len(X))).round(1))
    wanted = pd.DataFrame({"p": X.a > 6, "q": X.a > 6})
    model = GCClassifier(voting=voting, guidance="NEVER a FOR p", random_state=0).fit(twins, wanted)
    right = (model.predict(twins) == wanted).mean()
    assert 0.95 < right.p < right.q == 1


@BOTH_VOTINGS
def test_the_rest_is_learned_around_a_kept_rule(voting):
    wanted = pd.DataFrame({"p": (X.a > 7.123) | (X.colour == "red"), "q": X.b > 5})
    model = fitted("KEEP IF a > 7.123 THEN p", wanted, voting=voting, generations=None)
    for rules in model.path_:
        assert (rules[0].body, rules[0].labels) == (Condition("a", ">", 7.123), ("p",))
    others = {own.column for rule in model.rules_.rules[1:] for own in readings(rule.body)}
    assert others == {"colour", "b"}
    assert (model.predict(X) == wanted).all(axis=None)


def test_a_kept_rule_keeps_its_points_and_counts_in_the_budget():
    model = fitted("KEEP IF a > 3 AND b < 8 THEN p -7", voting="weighted", max_conditions=6)
    assert model.rules_[0].weights == (-7,)
    assert max(rules.n_conditions for rules in model.path_) <= 6


@pytest.mark.parametrize("name", ["gep-mlc", "br-gepclass", "lp-gepclass", "gc-k-published"])
def test_the_other_learners_keep_rules_and_leave_columns_alone(name):
    guidance = "KEEP IF b > 8.5 THEN r\nNEVER a, smoker"
    model = make_learner(name, guidance=guidance, generations=2, population_size=60, random_state=0)
    rules = model.fit(X, Y).rules_
    assert rules.rule_text(rules[0]) == "IF b > 8.5 THEN r"
    assert len(rules) > 1
    assert not {"a", "smoker"} & {column.name for column in rules.used_columns}


@BOTH_VOTINGS
def test_a_banned_word_is_in_no_term(voting):
    data = load_sample("banking")

    def fit(guidance):
        model = GCClassifier(voting=voting, guidance=guidance, generations=3, random_state=0)
        return model.fit(data.X, data.Y[["card", "balance", "pin"]])

    texts = pd.DataFrame({"text": ["my card", "my balance", "my", "my pin"]})
    assert fit(None).predict(texts).sum(axis=1).tolist() == [1, 1, 0, 1]
    given = fit('NEVER text contains any of {card, "balan*"}').predict(texts)
    assert given.sum(axis=1).tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("line", "changes", "message"),
    [
        ("NEVER colur", {}, "Did you mean colour"),
        ("NEVER a FOR z", {}, "label"),
        ("p GROWS WITH a", {}, "RISES WITH"),
        ("please", {}, "Begin with"),
        ("p RISES WITH colour", {}, "no order"),
        ("p PRECISION 50", {}, "share above 0"),
        ("FLAGS 10", {}, "such as 0.5 or 50%"),
        ("PRECISION", {}, "number"),
        ("p MISS 10", {}, "Expected COSTS"),
        ("MISS COSTS 0", {}, "from 0.000001 to"),
        ("FLAGS 10%\nFLAGS 0.2", {}, "Line 2 asks for another"),
        ("MISS COSTS 5", {"voting": "first"}, "another voting"),
        ("AT MOST 0 CONDITIONS", {}, "whole number"),
        ("p RISES WITH a\np FALLS WITH a", {}, "Line 2 says the opposite"),
        ("p RECALL 0.5\np RECALL 0.6", {}, "Line 2 asks for another"),
        ("NEVER a\nKEEP IF a > 1 THEN p", {}, "against line 2"),
        ("p FALLS WITH b\nKEEP IF a - b < 1 THEN q, p", {}, "against line 2"),
        ("p RISES WITH a\nKEEP IF a * signed > 1 THEN p", {}, "against line 2"),
        ("AT MOST 1 CONDITION\nKEEP IF 1 < a < 2 THEN p", {}, "against line 2"),
        ("KEEP IF 1 < a < 2 THEN p", {"max_conditions": 1}, "Keep fewer"),
        ("NEVER " + ", ".join(X), {}, "No column is left"),
        ("p RISES WITH a", {"genome": "formulas"}, "cannot obey"),
        ("NEVER a FOR p", {"voting": "first"}, "another voting"),
        ("p RECALL 0.5", {"y": TARGETS["classes"]}, "are classes"),
        ("p RECALL 0.5", {"final_selection": False}, "final selection"),
    ],
)
def test_a_mistake_a_contradiction_or_a_refusal_names_its_line(line, changes, message):
    with pytest.raises(DataError, match=rf"^Line {2 + line.count(chr(10))} of .*{message}"):
        fitted(f"# notes\n{line}", **changes)


def test_never_may_be_followed_by_use_unless_that_is_a_column():
    for name, line in (("age", "never use age"), ("use", "never use")):
        like = RuleSet((), (Column(name, "number"),), ("p",), (0.1,))
        assert read_guidance(line, like).bans == [Ban(1, Use.ANY, name)]


def test_a_label_may_be_named_never_and_a_column_falls():
    like = RuleSet((), (Column("falls", "number"),), ("NEVER",), (0.1,))
    guidance = read_guidance("NEVER falls\nNEVER falls WITH falls, falls\nNEVER RECALL 1", like)
    assert guidance.bans == [Ban(1, Use.ANY, "falls"), Ban(2, Use.UP, "falls", ("NEVER",))]
    assert guidance.promises == [(3, "NEVER", "recall", 1)]
