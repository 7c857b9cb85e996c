"""Rules on texts, lists and ordered answers mean the same in every form."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore import DataError
from mlcore.data.columns import Column
from mlcore.data.words import matches, pattern
from mlcore.rules.editing import Draft
from mlcore.rules.explaining import explain
from mlcore.rules.exports import export
from mlcore.rules.expressions import OPPOSITE, And, Condition, Not, Or
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.parsing import RuleSyntaxError, parse_rule, parse_rules
from mlcore.rules.ruleset import Rule, RuleSet
from mlcore.rules.simplify import simplify
from mlcore.rules.text.printing import expression_text
from pages.ui.safe_text import marked
from tests.rules.test_exports import python_predictions, sql_predictions

NOTE, TOOLS = Column("note", "text"), Column("has", "list", ("go", "a, b", "C#", "any", "<b>"))
HEALTH = Column("health", "ordered", ("poor", "it's fair", "25000-34999", "good"))
LIKE = RuleSet((), (NOTE, TOOLS, HEALTH, Column("contains", "number")), ("a",), (0.1,))

PIECES = [
    "can",
    "cancel",
    "Can't",
    "can’t",
    "é",
    "e\u0301",
    "É",
    "ß",
    "SS",
    "İ",
    "ΟΔΟΣ",
    "12",
    "any",
]
PIECES += ["of", "and", "😀", "❤️", "किताब", "%", "_", "'", '"', "\\", "?", "$", "\n", " ", " ", "-"]
PIECES += ["好", "吃", "อร่อย"]
TEXTS = st.lists(
    st.sampled_from(PIECES) | st.characters(exclude_categories=["Cs"]), max_size=6
).map("".join)
TERMS = st.builds(
    lambda first, pieces, last: first + "".join(pieces) + last,
    st.sampled_from(["", "", "*an", "*好"]),
    st.lists(st.sampled_from(PIECES), max_size=3),
    st.sampled_from(["", "", "can*", "吃*"]),
).filter(lambda term: pattern(term).strip())
ITEMS = st.lists(st.sampled_from([*TOOLS.categories, "new", ""]), max_size=3)
CELLS = st.one_of(
    ITEMS, ITEMS.map("; ".join), ITEMS.map("|".join), ITEMS.map(str), TEXTS, st.none()
)
ON_ANSWERS = st.builds(
    Condition,
    st.just("health"),
    st.sampled_from("≥≤><=≠"),
    st.sampled_from(HEALTH.categories).map(HEALTH.level),
) | st.builds(Condition, st.just("health"), st.sampled_from(["is missing", "is known"]))
ON_ALL = st.one_of(
    st.builds(
        Condition, st.just("note"), st.sampled_from(["contains", OPPOSITE["contains"]]), TERMS
    ),
    st.builds(
        Condition,
        st.just("has"),
        st.sampled_from(["has", OPPOSITE["has"]]),
        st.sampled_from(TOOLS.categories),
    ),
    st.builds(
        Condition, st.sampled_from(["note", "has"]), st.sampled_from(["is missing", "is known"])
    ),
    ON_ANSWERS,
)
ANSWERS = st.sampled_from([*HEALTH.categories, "unheard of", None])
ROWS = st.lists(st.tuples(TEXTS | st.none(), CELLS, ANSWERS), min_size=1, max_size=12)


def bodies(leaves):
    def joined(inner):
        several = st.lists(inner, min_size=2, max_size=3).map(tuple)
        return several.map(And) | several.map(Or) | inner.map(Not)

    return st.recursive(leaves, joined, max_leaves=6)


def model_of(body):
    return RuleSet((Rule(body, ("a",), (1.0,)),), LIKE.columns, LIKE.labels, LIKE.baselines)


def frame(rows):
    return pd.DataFrame(rows, columns=["note", "has", "health"], dtype=object)


def holds(condition, column, cells):
    rules = parse_rules(f"IF {condition} THEN a", LIKE)
    return rules.predict(pd.DataFrame({column: pd.Series(cells, dtype=object)}))[:, 0].tolist()


@settings(max_examples=300)
@given(bodies(ON_ALL), ROWS)
def test_the_model_its_text_its_file_and_its_python_agree_on_any_string(body, rows):
    model, X = model_of(body), frame(rows)
    expected = model.predict(X).tolist()
    stored = SavedModel.from_json(SavedModel(model).to_json(), "it").rules
    for other in (parse_rules(str(model), LIKE), stored, model_of(simplify(body))):
        assert other.predict(X).tolist() == expected
    assert python_predictions(model, X.to_dict("records")) == expected
    assert explain(model, X[:1])[0].predicted == expected[0][0]


@given(bodies(ON_ANSWERS), st.lists(ANSWERS, min_size=1))
def test_sql_compares_answers_by_their_order(body, answers):
    model, X = model_of(body), pd.DataFrame({"health": answers}, dtype=object)
    assert sql_predictions(model, X) == model.predict(X).tolist()


@pytest.mark.parametrize("condition", ["note contains x", "has has go"])
def test_sql_refuses_a_search_and_says_why(condition):
    with pytest.raises(DataError, match="cannot split"):
        export(parse_rules(f"IF {condition} THEN a", LIKE), "sql")


@pytest.mark.parametrize(
    ("term", "found", "not_found"),
    [
        ("cancel", ["Cancel it.", "re-cancel", "x_cancel"], ["cancelled", "", None]),
        ("cancel*", ["CANCELLED!", "cancel"], ["uncancelled", "cance"]),
        ('"how much"', ["How\nmuch?", "how, much"], ["much how", "how so much", "how! much"]),
        ('"can\'t"', ["I can’t", "CAN'T"], ["cant", "can"]),
        ("café", ["CAFE\u0301"], ["cafe"]),
        ("straße", ["STRASSE"], ["strase"]),
        ('"😀"', ["fun😀😀"], ["😁"]),
        ('"किताब"', ["मेरी किताब।"], ["कतब"]),
        ("*好吃*", ["很好吃啊", "好吃", "pizza好吃"], ["好。吃", "好 吃"]),
        ("好吃", ["快。好吃。"], ["很好吃啊"]),
        ('"*อร่อย*"', ["อาหารอร่อยมาก"], ["อรอย"]),
        ('"*n\'t"', ["I don’t", "CAN'T go"], ["in time", "it't"]),
        ("50", ["50%", "$50"], ["500"]),
    ],
)
def test_what_a_text_contains(term, found, not_found):
    expected = [1] * len(found) + [0] * len(not_found)
    assert holds(f"note contains {term}", "note", found + not_found) == expected
    assert holds(f"note does not contain {term}", "note", found + not_found) == [
        1 - n for n in expected
    ]


def test_what_a_cell_lists_and_how_answers_compare():
    cells = ["go", "C#; go", "x,go", "['go']", ("go",), "golang", "Go", "a, b", "", None]
    assert holds("has has go", "has", cells) == [1, 1, 1, 1, 1, 0, 0, 0, 0, 0]
    assert holds('has has "a, b"', "has", cells) == [0, 0, 0, 0, 0, 0, 0, 1, 0, 0]
    assert holds("has is missing", "has", cells) == [0] * 8 + [1, 1]
    answers = [*HEALTH.categories, "other", None]
    assert holds('health >= "it\'s fair"', "health", answers) == [0, 1, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("typed", "short"),
    [
        (
            "note contains cancel OR note contains cancel* OR note contains stop",
            'note contains any of {"cancel*", stop}',
        ),
        ('note contains much AND note contains "how much"', 'note contains "how much"'),
        ("note contains cancelled AND NOT note contains cancel*", "false"),
        ("NOT (has has go OR has has any)", "has has none of {go, any}"),
        ("health >= poor AND health >= good", "health ≥ good"),
        ("note contains *好* AND note contains *好吃*", 'note contains "*好吃*"'),
        ('health >= "25000-34999" AND health <= "25000-34999"', 'health = "25000-34999"'),
        (
            'has has go OR (health > poor AND contains > 1 AND health < "25000-34999")',
            'has has go OR (health = "it\'s fair" AND contains > 1)',
        ),
        ("health > poor AND health < good", "health > poor AND health < good"),
        ("contains > 1 AND contains > 2", "contains > 2"),
    ],
)
def test_what_is_implied_is_left_out(typed, short):
    assert expression_text(simplify(parse_rule(f"IF {typed} THEN a", LIKE).body)) == short


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ('note contains "%"', "no word in this"),
        ('note contains "s*ng"', "end of the last word"),
        ('note contains "* a"', "start of the first word"),
        ('note contains "a *"', "end of the last word"),
        ("note = x", "Expected contains"),
        ("has has goo", "Did you mean go"),
        ("health contains poor", "Only text contains"),
        ("health > god", "Did you mean good"),
    ],
)
def test_a_mistake_is_explained(typed, advice):
    with pytest.raises(RuleSyntaxError, match=advice):
        parse_rule(f"IF {typed} THEN a", LIKE)


def test_the_word_any_is_quoted_so_that_it_is_no_part_of_the_verb():
    body = Condition("note", "does not contain", "any")
    assert expression_text(body) == 'note does not contain "any"'


def test_an_ordered_threshold_moves_along_the_order():
    X = pd.DataFrame({"health": HEALTH.categories})
    draft = Draft(parse_rules("IF health >= good THEN a", LIKE), X, [[0], [1], [1], [1]])
    draft.move_threshold(0, 0, "it's fair")
    assert draft.rules.predict(X)[:, 0].tolist() == [0, 1, 1, 1]
    with pytest.raises(DataError, match="cannot be the threshold"):
        draft.move_threshold(0, 0, "other")


@given(TEXTS, TERMS)
def test_a_text_is_marked_if_it_contains_the_term(text, term):
    contained = model_of(Condition("note", "contains", term)).predict(frame([(text, None, None)]))
    assert bool(matches(text, [term])) == contained[0, 0]


def test_a_term_that_may_stand_anywhere_is_marked_alone():
    assert matches("菜很好吃。iPhone也好吃", ["*好吃*", "*phone*"]) == [(2, 4), (6, 11), (12, 14)]
    assert matches("die Straße", ["*ss*"]) == [(4, 10)]


def test_marks_cover_whole_words_and_leave_markup_as_text():
    shown = marked("<b>Cancelled</b>, how  much?", ["cancel*", "how much"])
    assert shown.replace(' class="match"', "") == (
        "&lt;b&gt;<mark>Cancelled</mark>&lt;/b&gt;, <mark>how  much</mark>?"
    )
    long = marked("x " * 5000 + "refund" + " y" * 5000, ["refund"])
    assert ">refund<" in long
    assert len(long) < 300
