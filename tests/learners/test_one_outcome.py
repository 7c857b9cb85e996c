import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.metrics import f1_score
from sklearn.tree import DecisionTreeClassifier

from mlcore import DataError, GCClassifier, load_model, make_learner
from mlcore.rules.editing import Draft
from mlcore.rules.explaining import explain
from mlcore.rules.parsing import parse_rules
from tests.rules.test_exports import python_predictions, sql_predictions
from tests.tables import mixed_table

X, Y = mixed_table(400)
GRADES = ["poor", "fair", "good", "great"]
NOISY_SIZE = X["size"] + np.random.default_rng(0).normal(0, 2, len(X))
HEALTH = pd.cut(NOISY_SIZE, [-99, 8, 10, 13, 99], labels=GRADES).rename("health")
RULE_LEARNERS = [
    GCClassifier(),
    GCClassifier(voting="weighted"),
    GCClassifier(voting="first"),
    GCClassifier(populations="per_label", consequents="single"),
    GCClassifier.as_published(population_size=50, generations=3),
    make_learner("ender", n_rules=30),
]


def everywhere(model, rows, folder):
    """Return the rules' predictions, once every form of them has given the same."""
    rules, expected = model.rules_, model.rules_.predict(rows).tolist()
    assert python_predictions(rules, rows.to_dict("records")) == expected
    assert sql_predictions(rules, rows) == expected
    assert parse_rules(str(rules), rules) == rules
    for row in range(0, len(rows), 40):
        verdicts = {own.label: own.predicted for own in explain(rules, rows[row : row + 1])}
        assert [verdicts[label] for label in rules.labels] == expected[row]
    model.save(folder / "model.json")
    assert (load_model(folder / "model.json").predict(rows) == model.predict(rows)).all()
    return np.array(expected)


@pytest.mark.parametrize("model", RULE_LEARNERS)
def test_a_row_gets_exactly_one_class_in_every_form(model, tmp_path):
    rows, y = load_wine(return_X_y=True, as_frame=True)
    model.set_params(random_state=0).fit(rows[::2], y[::2])
    assert (everywhere(model, rows, tmp_path) == np.eye(3)[model.predict(rows)]).all()
    assert (model.predict_proba(rows).argmax(axis=1) == model.predict(rows)).all()
    assert model.score(rows[1::2], y[1::2]) > (0.8 if getattr(model, "archive", True) else 0.5)


@pytest.mark.parametrize("model", RULE_LEARNERS)
def test_grades_are_consistent_in_every_form(model, tmp_path):
    model.set_params(random_state=0).fit(X, HEALTH)
    assert model.rules_.labels == ("health ≥ fair", "health ≥ good", "health ≥ great")
    given = everywhere(model, X, tmp_path)
    assert (np.diff(given) <= 0).all()
    assert model.predict(X).tolist() == [GRADES[n] for n in given.sum(axis=1)]
    chances = model.predict_proba(X)
    assert chances.min() >= 0
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    lowest = chances[:, list(model.classes_).index("poor")]
    np.testing.assert_allclose(lowest, 1 - model.rules_.predict_proba(X)[:, 0])


def test_a_grade_that_only_follows_from_a_higher_one_says_so():
    like = GCClassifier(random_state=0, generations=1).fit(X, HEALTH).rules_
    verdicts = explain(parse_rules('IF true THEN "health ≥ good"', like), X[:1])
    assert {own.label[9:]: (own.predicted, own.is_implied) for own in verdicts} == {
        "fair": (True, True),
        "good": (True, False),
        "great": (False, False),
    }


@pytest.mark.parametrize("values", [(0, 1), (False, True), ("No", "Yes"), ("unchecked", "checked")])
@pytest.mark.parametrize("name", ["gc-k", "ender", "br-logistic"])
def test_yes_or_no_is_learned_as_the_same_column_of_a_table_is(name, values):
    y = Y["big"].map(dict(enumerate(values)))
    column, table = (make_learner(name, random_state=0).fit(X, own) for own in (y, Y[["big"]]))
    assert list(column.label_names_) == ["big"]
    assert column.predict(X).tolist() == [values[on] for on in table.predict(X)[:, 0]]
    yes = column.predict_proba(X)[:, list(column.classes_).index(values[1])]
    np.testing.assert_allclose(yes, table.predict_proba(X)[:, 0])


def test_a_gap_in_one_column_is_an_unknown_answer():
    y = Y["big"].map({0: "no", 1: "yes"}).mask(X.index % 3 == 0)
    with_gaps, without = (
        GCClassifier(random_state=0).fit(X[rows], y[rows]) for rows in (X.index >= 0, y.notna())
    )
    assert str(with_gaps.rules_) == str(without.rules_) != ""


@pytest.mark.parametrize("form", [list, pd.Series, lambda rows: [set(row) for row in rows]])
def test_labels_may_be_lists_of_names(form):
    lists = form([list(Y.columns[on == 1]) for on in Y.to_numpy()])
    listed, table = (GCClassifier(random_state=0).fit(X, own) for own in (lists, Y[sorted(Y)]))
    assert list(listed.label_names_) == ["big", "late", "warm"]
    assert listed.rules_ == table.rules_


def test_a_bare_name_among_lists_is_not_taken_for_its_letters():
    with pytest.raises(DataError, match=r"Row 2 .* Write \['big'\]"):
        GCClassifier().fit(X[:3], [["big"], "big", []])


def test_a_table_with_one_label_in_each_row_is_classes_and_stays_so_under_edits():
    kind = X["colour"].astype(object).fillna("none").where(X["flag"] == 1, "plain")
    classes = pd.get_dummies(kind).astype(int)
    rules = GCClassifier(random_state=0).fit(X, classes).rules_
    assert (rules.predict(X) == classes).all(axis=None)
    assert str(rules).splitlines()[-1] == f"OTHERWISE {rules.otherwise}"
    draft = Draft(rules, X, classes)
    with pytest.raises(DataError, match="exactly one class"):
        draft.add("IF size > 3 THEN red, blue")
    while len(draft.rules):
        draft.switch_off(0)
        assert (draft.rules.predict(X).sum(axis=1) == 1).all()
    retyped = parse_rules("IF flag = 1 THEN red\nOTHERWISE green", rules)
    given = classes.columns[retyped.predict(X).argmax(axis=1)]
    assert given.tolist() == np.where(X["flag"], "red", "green").tolist()


def test_rules_for_classes_are_as_accurate_as_a_tree_of_their_size():
    rows, y = load_digits(return_X_y=True)
    model = GCClassifier(random_state=0, max_conditions=40).fit(rows[::2], y[::2])
    size = model.rules_.n_conditions
    assert 30 < size <= 40
    tree = DecisionTreeClassifier(max_leaf_nodes=size + 1, random_state=0).fit(rows[::2], y[::2])
    assert model.score(rows[1::2], y[1::2]) >= tree.score(rows[1::2], y[1::2]) - 0.01
    assert model.path_[0].n_conditions < 10


@pytest.mark.parametrize("voting", ["any", "weighted"])
def test_macro_f1_looks_after_a_rare_class(voting):
    random = np.random.default_rng(0)
    y = random.choice(["usual", "common", "rare"], 6000, p=[0.6, 0.36, 0.04])
    rows = random.normal(size=(6000, 2)) + 1.5 * np.c_[y == "common", y == "rare"]

    def macro_f1(objective):
        model = GCClassifier(voting=voting, objective=objective, random_state=0)
        return f1_score(y[1::2], model.fit(rows[::2], y[::2]).predict(rows[1::2]), average="macro")

    assert macro_f1("macro_f1") > macro_f1("micro_f1") + 0.01


def test_a_fit_that_is_left_half_way_leaves_the_last_model_whole():
    model = GCClassifier(generations=2, random_state=0).fit(X, HEALTH)
    before = model.predict(X)
    next(model.fit_in_steps(X, Y.big.map({0: "no", 1: "yes"})))
    assert (model.predict(X) == before).all()
