"""Files that hold predictions already, and near misses on alternatives."""

from dataclasses import replace

import pandas as pd
import pytest

from mlcore.data.columns import Column
from mlcore.data.options import ReadOptions
from mlcore.data.reading.source import Source
from mlcore.rules.display.prediction_table import Predictions
from mlcore.rules.explaining import explain, never_given
from mlcore.rules.expressions import And
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import expression_text
from mlcore.support.safe_csv import to_csv

COLUMNS = (
    Column("x", "number"),
    Column("predicted a", "number"),
    Column("t", "text"),
    Column("c", "category", ("p", "q", "r")),
    Column("uses", "list", ("app", "fax", "web")),
)
NO_RULES = RuleSet((), COLUMNS, ("a", "b"), (0.1, 0.1))
RULES = parse_rules("IF x > 2 THEN a\nIF x > 20 THEN b", NO_RULES)
ROWS = pd.DataFrame({"id": [f"T{n}" for n in range(24)], "x": range(24)})


def predict(content, rules=RULES):
    content = content if isinstance(content, str) else to_csv(content)
    opened = Source({"t.csv": content.encode()})
    return Predictions(rules, opened.rows(rules.used_columns, rules.labels, ReadOptions()))


def download(content, rules=RULES):
    return to_csv(predict(content, rules).table(rules.labels))


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"tags": ["a;b", "b"] * 12},
        {"predicted a": 1, "probability b": 0.5, "rules behind them": "ask Ann"},
    ],
)
def test_a_download_of_a_download_is_that_of_the_first_file(more):
    first = ROWS.assign(**more)
    others = parse_rules("IF x > 9 THEN a, b", NO_RULES)
    assert download(download(first)) == download(first)
    assert download(download(first), others) == download(first, others)
    assert not predict(first).notices
    again = predict(download(first))
    assert "earlier predictions are replaced" in again.notices[0]
    assert again.data.annotated.any() == ("tags" in more)


def test_the_users_own_columns_are_never_lost():
    table = predict(ROWS.assign(**{"predicted a": 1, "probability a": 0.5})).table("ab")
    assert set(table["predicted a (in the file)"]) == {"1"}
    assert set(table["probability a (in the file)"]) == {"0.5"}
    with_notes = predict(ROWS).table("ab").assign(**{"predicted b": "no idea"})
    assert set(predict(with_notes).table()["predicted b (in the file)"]) == {"no idea"}


def test_a_column_that_a_rule_reads_keeps_its_name():
    rules = parse_rules('IF "predicted a" < 1 THEN a', NO_RULES)
    first = download(ROWS.assign(**{"predicted a": [0, 1] * 12}), rules)
    assert first.startswith("id,x,predicted a,predicted a (by the rules),predicted b,")
    assert download(first, rules) == first


def test_labels_that_the_rules_wrote_are_doubted():
    written = ROWS.join(pd.DataFrame(RULES.predict(ROWS), columns=["a", "b"]))
    written["probability a"] = RULES.predict_proba(ROWS)[:, 0]
    replaced, doubt = predict(written).notices
    assert replaced.endswith("replaced: 'probability a'.")
    assert "they are not true labels" in doubt
    written.loc[0, "a"] = 1
    assert predict(written).notices == [replaced]


def test_columns_that_no_rule_reads_may_be_missing_or_share_a_name():
    frame = pd.DataFrame([[1, 3, 1]], columns=["note", "x", "note"])
    assert RULES.predict(frame).tolist() == [[1, 0]]


ROW = pd.DataFrame([{"x": 1, "t": "my card", "c": "r", "uses": ["fax"]}])


@pytest.mark.parametrize(
    ("body", "failed"),
    [
        ("t contains any of {lost, stolen} AND x < 5", "t contains any of {lost, stolen}"),
        ("c in {p, q} AND x > 5", "c in {p, q} AND x > 5"),
        ("uses has any of {app, web}", "uses has any of {app, web}"),
        ("NOT (c != p AND x < 5)", "c = p OR x ≥ 5"),
        ("(x < 5 AND c in {p, q}) OR x > 7", "c in {p, q} OR x > 7"),
        ("(x > 5 AND c = p) OR (x < 0 AND c = q)", "(x > 5 AND c = p) OR (x < 0 AND c = q)"),
        ("(x > 5 AND c = p) OR x > 7", "x > 7"),
        ("t contains none of {lost, card}", "t does not contain card"),
    ],
)
def test_a_near_miss_names_every_nearest_way_to_meet_the_rule(body, failed):
    rules = parse_rules(f"IF {body} THEN a", NO_RULES)
    found = next(v for v in explain(rules, ROW) if v.label == "a").nearest.failed
    assert expression_text(found[0] if len(found) == 1 else And(tuple(found))) == failed


def test_many_alternatives_count_as_one_miss():
    rules = parse_rules(
        "IF x > 5 AND c = p THEN a\nIF t contains any of {lost, stolen, gone} THEN a", NO_RULES
    )
    assert next(v for v in explain(rules, ROW) if v.label == "a").nearest.rule == 1


def test_a_label_is_never_given_only_until_a_rule_gives_it():
    unlearned = (("b", "left to a person"),)
    without = replace(parse_rules("IF x > 2 THEN a", NO_RULES), unlearned=unlearned)
    assert never_given(without) == dict(unlearned)
    assert never_given(replace(RULES, unlearned=unlearned)) == {}
