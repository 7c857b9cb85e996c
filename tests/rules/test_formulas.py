import pandas as pd
import pytest

from mlcore.data.columns import Column
from mlcore.rules.editing import Draft
from mlcore.rules.explaining import explain, term_values
from mlcore.rules.parsing import RuleSyntaxError, parse_rule, parse_rules
from mlcore.rules.ruleset import RuleSet

COLUMNS = Column("a", "number"), Column("b", "number"), Column("c", "category", ("red", "blue"))
LIKE = RuleSet((), COLUMNS, ("y",), (0.1,))
X = pd.DataFrame({"a": [6, 6, None], "b": [2, 0, 1], "c": ["red", None, "blue"]})


@pytest.mark.parametrize(
    ("typed", "printed", "values"),
    [
        ("a - b*2 -1", "a − b × 2 + -1", [1, 5, None]),
        ("a - (b - 1)", "a − (b − 1)", [5, 7, None]),
        ("((a + b)) / b", "(a + b) ÷ b", [4, 0, 0]),
        ("ifmissing(a, -1)", "ifmissing(a, -1)", [6, 6, -1]),
        ("[c != red] + b", "[c ≠ red] + b", [2, 0, 2]),
    ],
)
def test_a_formula_is_read_printed_and_worked_out(typed, printed, values):
    rule = parse_rule(f"IF ({typed} >= 1 OR b > 9) THEN y", LIKE)
    assert LIKE.rule_text(rule) == f"IF {printed} ≥ 1 OR b > 9 THEN y"
    assert pd.Series(term_values(rule.body.terms[0].term, LIKE, X)).equals(
        pd.Series(values, dtype=float)
    )


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("a + c > 1", "c holds no numbers"),
        ("a + b = 1", "Compare a formula by"),
        ("a + b > a", "Expected a number"),
        ("a + > 1", "Expected a column"),
        ("[c in {red, blue}] > 0", "one comparison"),
        ("a" + " + b" * 500 + " > 0", "120 deep"),
        ("(" * 500 + "a + b" + ")" * 500 + " > 0", "nested at most"),
    ],
    ids=range(7),
)
def test_a_mistake_in_a_formula_is_named(typed, message):
    with pytest.raises(RuleSyntaxError, match=message):
        parse_rule(f"IF {typed} THEN y", LIKE)


def test_a_formula_is_one_thing_to_edit_and_as_large_as_the_columns_that_it_reads():
    draft = Draft(parse_rules("IF a + a × b > 20 AND b < 5 THEN y", LIKE), X, [[1], [0], [0]])
    assert draft.rules.n_conditions == 4
    assert explain(draft.rules, X[:1])[0].nearest.failed == [draft.rules[0].body.terms[0]]
    draft.move_threshold(0, 0, 17)
    draft.drop_condition(0, 1)
    assert str(draft.rules) == "IF a + a × b > 17 THEN y  # edited"
    assert draft.rules.predict(X).tolist() == [[1], [0], [0]]
