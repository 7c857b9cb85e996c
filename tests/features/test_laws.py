import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeClassifier

from mlcore import DataError, GCClassifier, load_model, metrics
from mlcore.data.columns import Column
from mlcore.data.samples import load_sample
from mlcore.evolution.genomes.formulas.tidying import merge_repeats
from mlcore.features.laws.trees import CUT_PRICE, Trees
from mlcore.rules.files.trimming import trimmed
from mlcore.rules.parsing import parse_rule
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import term_text

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.uniform(1, 10, (1000, 4)).round(2), columns=list("abcd"))
X["kind"] = RANDOM.choice(["x", "y"], len(X))
X["end"] = (start := RANDOM.uniform(0, 1000, len(X)).round()) + RANDOM.integers(60, size=len(X))
X["start"] = start
LIKE = RuleSet((), tuple(Column(name, "number") for name in ("a", "b", "per")), ("y",), (0.5,))


def fitted(y, rows=X, **settings):
    return GCClassifier(random_state=0, **settings).fit(rows, pd.DataFrame({"y": y}))


@pytest.mark.parametrize(
    ("y", "words", "size"),
    [
        (X.end - X.start > 40, "end − start > 40", 2),
        (X.a + X.b > 12, "a + b > 12", 2),
        ((X.a * X.c > 30) & (X.kind == "x"), "a × c > ", 3),
        ((X.a / X.b > 1.5) & (X.d > 4), " per ", 3),
        ((X.a - X.d).abs() < 1.5, " − ", 4),
    ],
)
def test_a_law_is_found_among_other_conditions(y, words, size):
    model = fitted(y)
    assert words in str(model.rules_)
    assert model.rules_.n_conditions == size
    assert (model.predict(X)[:, 0] == y).all()


@pytest.mark.parametrize(
    "y",
    [
        ((X.a > 7) & (X.b < 4)) | (X.c > 9),
        (X.a > 5.5) ^ (X.b > 5.5),
        X.a + X.b + 8 * RANDOM.normal(size=len(X)) > 11,
    ],
    ids=["boxes", "chessboard", "blurred"],
)
def test_no_law_stands_where_plain_conditions_do_nearly_as_well(y):
    assert not len(fitted(y, generations=0)._state.features.recipes["laws"])


def test_the_switch_and_the_budget_are_kept():
    y = X.a * X.b > 30
    assert "×" not in str(fitted(y, laws=False).rules_)
    assert fitted(y, max_conditions=1).rules_.n_conditions == 1


def test_a_gap_or_a_zero_divisor_meets_neither_side_of_a_law(tmp_path):
    rows = X[["a", "b"]].copy()
    rows.loc[:20, "a"], rows.loc[21:40, "b"] = np.nan, 0
    Y = pd.DataFrame({"high": rows.a / rows.b > 1.5, "low": rows.a / rows.b <= 1.5})
    Y[:41], rows.loc[41:90, "a"] = False, 0
    Y.loc[41:90] = [False, True]
    model = GCClassifier(random_state=0).fit(rows, Y)
    model.save(tmp_path / "model.json")
    assert "a per b" in str(model.rules_)
    for own in (model, load_model(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert (own.predict(rows) == Y).all(axis=None)
        assert trimmed(own.rules_) == trimmed(model.rules_)


def test_a_run_with_laws_goes_on_as_if_unbroken_and_refuses_laws_that_do_not_fit():
    Y = pd.DataFrame({"y": X.a * X.b > 30})
    model = fitted(Y.y, generations=2, warm_start=True)
    model._state = type(model._state).from_npz(model._state.to_npz())
    assert model.set_params(generations=5).fit(X, Y).rules_ == fitted(Y.y, generations=5).rules_
    features = model._state.features
    on_a_category = features.recipes["laws"][0]._replace(left=list(X).index("kind"))
    model._state.features = features._replace(recipes={"laws": [on_a_category]})
    with pytest.raises(DataError, match="do not fit"):
        model.fit(X, Y)


def test_the_machines_laws_are_learned():
    data = load_sample("machines")
    model = GCClassifier(random_state=0).fit(data.X[2000:], data.Y[2000:])
    for law in ("process_temperature − air_temperature", "speed × torque", "torque × tool_wear"):
        assert law in str(model.rules_)
    assert model.rules_.n_conditions <= 24
    assert metrics.score("micro_f1", data.Y[:2000], model.predict(data.X[:2000])) > 0.86


def test_a_small_tree_leaves_the_entropy_that_scikit_learns_does():
    values = X[["a", "b", "c"]].to_numpy()
    on = ((X.a > 4) & (X.b < 6) | (X.c > 8)).to_numpy() ^ (np.arange(len(X)) % 10 == 0)
    tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=5).fit(values, on)
    expected = log_loss(on, tree.predict_proba(values), normalize=False) + 4 * CUT_PRICE
    assert Trees(on).entropy(values.T, 4) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("typed", "merged"),
    [
        ("a + b + a", "2 × a + b"),
        ("0.1 × a + 0.2 × a − b", "0.3 × a − b"),
        ("a + b − a", "b"),
        ("a × b − (b − a × b)", "2 × (a × b) − b"),
        ("a − b", "a − b"),
    ],
)
def test_repeated_terms_are_merged(typed, merged):
    assert term_text(merge_repeats(parse_rule(f"IF {typed} > 0 THEN y", LIKE).body.term)) == merged


@pytest.mark.parametrize("body", ["per > 1", "1 < per ≤ 2", "per per a > 1", "1 < a × b ≤ 2"])
def test_a_column_may_still_be_called_per(body):
    assert LIKE.rule_text(parse_rule(f"IF {body} THEN y", LIKE)) == f"IF {body} THEN y"
