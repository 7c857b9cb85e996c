"""A file that leaves holds only the values that it needs, and works as the whole model does."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore import DataError, load_model, make_learner
from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset
from mlcore.data.encoding import encode_features
from mlcore.data.loading import load_rows
from mlcore.data.splits import Split
from mlcore.evaluation.inspection import Inspection
from mlcore.rules.editing import Draft
from mlcore.rules.exports import export
from mlcore.rules.expressions import Condition, Or
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.files.trimming import trimmed
from mlcore.rules.guidance.text import read_guidance
from mlcore.rules.parsing import parse_rules
from mlcore.rules.rule import Gene
from mlcore.rules.ruleset import Rule, RuleSet
from tests.rules.test_exports import python_predictions

ROWS = np.arange(400)
X = pd.DataFrame(
    {
        "age": ROWS * 7 % 61 + 20,
        "email": pd.Categorical([f"user{row % 200}@example.org" for row in ROWS]),
        "tools": [[f"tool{row % 3}", f"tool{row % 17}"] for row in ROWS],
        "health": pd.Categorical.from_codes(ROWS % 3, ["poorly", "fairly", "finely"], True),
        "town": pd.Categorical.from_codes(ROWS % 2, ["Leeds", "York"]),
        "salary": 987_000 + ROWS * 11 % 100,
    }
)
Y = pd.DataFrame({"old": X.age > 60, "young": X.age < 30}).astype(int)
BLANK = RuleSet((), encode_features(X).columns, ("old", "young"), (0.1, 0.1))
ON_AGE = parse_rules("IF age > 60 THEN old", BLANK)
VALUES = re.compile(r"user\d+|tool\d+|poorly|fairly|finely|Leeds|York|\b9870\d\d\b")


def reopened(rules):
    return SavedModel.from_json(SavedModel(rules).to_json(), "it").rules


def values_in(text):
    return set(VALUES.findall(text))


@pytest.mark.parametrize("learner", ["gc-k", "gep-mlc", "ender"])
def test_a_learned_models_file_holds_no_value_of_a_column_that_it_does_not_read(learner, tmp_path):
    options = {} if learner == "ender" else {"generations": 5}
    model = make_learner(learner, random_state=0, **options).fit(X, Y)
    on_age = [r for r in model.rules_ if len(replace(BLANK, rules=(r,)).used_columns) == 1]
    model.rules_ = replace(model.rules_, rules=tuple(on_age[:3]))
    assert [column.name for column in model.rules_.used_columns] == ["age"]
    model.save(path := tmp_path / "model.json")
    assert values_in(path.read_text()) == set()
    assert len(values_in(model.saved_model(model.rules_).to_whole_json().decode())) > 200
    loaded = load_model(path)
    assert any(r.genome for r in loaded.rules_) == any(r.genome for r in model.rules_)
    for rows in (X, X[["age"]], X.to_numpy()):
        assert (loaded.predict_proba(rows) == model.predict_proba(rows)).all()


def test_a_genome_is_left_out_if_it_names_a_value_that_was_simplified_away():
    old, person = ON_AGE[0].body, Condition("email", "=", "user7@example.org")
    tail = ("age", 60.0), ("email", person.value)

    def stored(tree):
        rule = replace(ON_AGE[0], genome=(Gene(("OR", ">", "="), tail, tree),))
        return reopened(replace(ON_AGE, rules=(rule,)))[0].genome

    assert stored(old) == (Gene(("OR", ">", "="), tail[:1], old),)
    assert stored(Or((old, person))) == ()


@pytest.mark.parametrize(
    ("test", "in_model", "in_code"),
    [
        ('email = "user7@example.org"', {"user7"}, {"user7"}),
        ("email is missing", set(), set()),
        ("tools has tool5", {"tool5"}, {"tool5"}),
        ("town = York", {"Leeds", "York"}, {"York"}),
        ("health != fairly", {"poorly", "fairly", "finely"}, {"poorly", "fairly", "finely"}),
    ],
)
def test_a_column_that_is_read_keeps_only_the_values_that_are_needed(test, in_model, in_code):
    rules = parse_rules(f"IF {test} THEN old", BLANK)
    assert values_in(SavedModel(rules).to_json().decode()) == in_model
    assert values_in(export(rules, "python")) == in_code
    assert values_in(export(rules, "sql", dialect="duckdb")) <= in_code
    assert values_in(export(rules, "text")) == values_in(export(rules, "python"))
    assert values_in(export(rules, "csv")) == values_in(test)
    assert (reopened(rules).predict(X) == rules.predict(X)).all()


def test_a_value_goes_when_the_last_rule_that_names_it_does():
    rules = reopened(parse_rules("IF tools has tool5 THEN old\nIF tools has tool6 THEN old", BLANK))
    assert reopened(replace(rules, rules=rules.rules[:1])).columns[2].categories == ("tool5",)


def one_rule(column, operator, value):
    rule = Rule(Condition("x", operator, value), ("a",), (1.0,))
    return RuleSet((rule,), (column,), ("a",), (0.1,))


def outcome(predict, *arguments):
    try:
        return np.asarray(predict(*arguments)).tolist()
    except ValueError as error:
        return str(error)


SPELLINGS = ["red", "Red", "RED", "7", "007", "7.0", "true", "True", "1", "yes", "NA", "-NaN", "b"]


@settings(max_examples=100)
@given(known=st.lists(st.sampled_from(SPELLINGS), min_size=2, unique=True))
def test_trimming_never_makes_one_category_pass_for_another(known, tmp_path_factory):
    whole = one_rule(Column("x", "category", tuple(known)), "=", known[0])
    cut = trimmed(whole, most_choices=0)
    for cell in [*SPELLINGS, 7, 1, True]:
        rows = pd.DataFrame({"x": [cell]}, dtype=object)
        before, after = outcome(whole.predict, rows), outcome(cut.predict, rows)
        # Of two spellings that no rule names, it no longer matters which a number stands for.
        assert after == before or (after == [[0]] and "Read the column as text" in before)
    (path := tmp_path_factory.mktemp("rows") / "x.csv").write_text("\n".join(["x", *SPELLINGS]))
    before, after = (r.predict(load_rows(path, r.columns, ["a"]).X) for r in (whole, cut))
    assert after.tolist() == before.tolist()


def test_the_python_export_still_refuses_a_nan_that_may_be_a_category():
    rules = one_rule(Column("x", "category", ("red", "NA")), "≠", "red")
    with pytest.raises(ValueError, match="may be a gap or the category 'NA'"):
        python_predictions(rules, [{"x": np.nan}])


PIECES = st.lists(st.sampled_from("abcd"), min_size=1, max_size=3)
ITEMS = st.builds(str.join, st.sampled_from([", ", ", ", "; "]), PIECES) | st.just("[]")


@settings(max_examples=300)
@given(st.lists(ITEMS, min_size=2, max_size=8, unique=True))
def test_trimming_never_changes_which_cells_have_an_item(known):
    cells = [*known, *(f"{first}, {second}" for first in known for second in known)]
    rows, column = pd.DataFrame({"x": cells}), Column("x", "list", tuple(known))
    for whole in (one_rule(column, "has", known[0]), one_rule(column, "is missing", None)):
        cut = trimmed(whole, most_choices=0)
        assert cut.predict(rows).tolist() == whole.predict(rows).tolist()


def test_items_that_only_share_a_piece_are_left_out():
    column = Column("x", "list", ("Doe, Jo", "Smith, Al", "Smith, Jo"))
    cut = trimmed(one_rule(column, "has", "Smith, Jo"), most_choices=0)
    assert cut.columns[0].categories == ("Smith, Jo",)


def test_a_file_to_predict_is_not_told_that_a_trimmed_value_is_new(tmp_path):
    text = 'IF email = "user7@example.org" AND tools has tool5 AND town = York THEN old'
    rules = reopened(parse_rules(text, BLANK))
    X.assign(town="Hull").to_csv(path := tmp_path / "rows.csv", index=False)
    rows = load_rows(path, rules.columns, rules.labels)
    unseen = [notice for notice in rows.notices if "not seen" in notice or "order" in notice]
    assert unseen == ["Categories that the model has not seen: 'Hull' in 'town'."]


@pytest.mark.parametrize("voting", [{}, {"voting": "weighted", "pass_marks": (1, 1)}])
@pytest.mark.parametrize(
    "test", ['email = "user7@example.org"', "tools has tool5", "health >= fairly", "town != York"]
)
def test_a_rule_on_an_unread_column_can_be_added_to_a_loaded_model(test, voting):
    whole = replace(ON_AGE, **voting)
    loaded, text = reopened(whole), f"IF {test} THEN young{' +2' if voting else ''}"
    draft, expected = Draft(loaded, X, Y), Draft(whole, X, Y)
    for each in (draft, expected):
        each.add(text)
    tried = Inspection(loaded, Dataset("it", X, Y), Split(ROWS, ROWS[:0])).of(draft.rules)
    assert tried.predicted[:, 1].any()
    assert (tried.predicted == expected.rules.predict(X)).all()
    assert reopened(draft.rules) == reopened(expected.rules)
    draft.undo()
    assert draft.rules is loaded


def test_with_the_data_at_hand_a_misspelt_category_is_caught():
    with pytest.raises(DataError, match="Did you mean York"):
        Draft(reopened(ON_AGE), X, Y).add("IF town = Yorkk THEN old")


def test_without_data_any_category_can_be_typed_but_no_ordered_answer():
    loaded = reopened(ON_AGE)
    typed = parse_rules('IF town = "007" THEN old\nIF tools has "a, b" THEN young', loaded)
    rows = pd.DataFrame({"town": [7, 8], "tools": ["a", "a, b"]})
    assert reopened(typed).predict(rows).tolist() == [[1, 0], [0, 1]]
    with pytest.raises(DataError, match="does not hold the order of health"):
        parse_rules("IF health is missing THEN old", loaded)


def test_guidance_is_saved_without_values_of_unread_columns_and_bans_no_less():
    lines = {
        "NEVER email": "NEVER email",
        "never missing, tools has any of {tool1, tool2} for old": "NEVER missing, tools FOR old",
        "KEEP IF town = York THEN old": "# A rule that was kept here is no longer in the model.",
        "keep if age > 60 then old": "keep if age > 60 then old",
        "old RISES WITH health": "old RISES WITH health",
    }
    saved = SavedModel(ON_AGE, settings={"guidance": "\n".join(lines)})
    guidance = json.loads(content := saved.to_json())["settings"]["guidance"]
    assert guidance.split("\n") == list(lines.values())
    assert [ban.line for ban in read_guidance(guidance, BLANK).bans] == [1, 2, 2, 5]
    assert SavedModel.from_json(content, "it").to_json() == content
