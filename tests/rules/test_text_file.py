import copy
import json
import random
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from mlcore import DataError, load_model
from mlcore.cli import main
from mlcore.data.columns import Column
from mlcore.data.notation import Notation
from mlcore.learners.registry import restored
from mlcore.rules.exports import export
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import Decision, RuleSet
from mlcore.rules.text.measuring import measured
from mlcore.rules.text.unmeasured import is_measured
from mlcore.support.limits import MAX_TYPED_BYTES, MAX_TYPED_LINES
from tests.rules.toy import WEIGHTED, X, Y
from tests.tables import models_and_rows


def read(text):
    content = text if isinstance(text, bytes) else text.encode()
    return SavedModel.from_bytes(content, "rules.txt").rules


def given_labels(rules, rows):
    return [" ".join(np.compress(on, rules.labels)) for on in rules.predict(rows)]


@pytest.mark.parametrize(
    ("text", "voting", "expected"),
    [
        ("if x >= 2 then a\n\n# note\nif c != p then b, a", "any", ["", "a b", "a"]),
        ("IF c = q THEN no label\nIF x > 0 THEN a, b\nPREDICT FIRST", "first", ["a b", "", "a b"]),
        ("IF x > 2 THEN a\nIF x > 1 THEN b\nOTHERWISE z", "class", ["z", "b", "a"]),
        ("IF x > 1 THEN a 2\nIF c = p THEN a +3\na NEEDS 3", "weighted", ["a", "", "a"]),
        ("IF x > 1 THEN a +2\nb STARTS 1\nPREDICT TOP 1", "weighted", ["b", "a", "a"]),
        ("GRADES ok, top\nIF x = 3 THEN top\nIF x = 2 THEN ok", "any", ["", "ok", "ok top"]),
        ("IF c > q THEN a\nREAD c AS ordered {q, p}", "any", ["a", "", "a"]),
        ("IF c in {“q”, \u2018r\u2019, 's'} THEN „a“", "any", ["", "a", ""]),
    ],
)
def test_the_text_says_how_its_rules_combine(text, voting, expected):
    rules = read(text)
    assert (rules.voting, given_labels(rules, X[:3])) == (voting, expected)
    assert given_labels(read(export(rules, "text")), X[:3]) == expected


def test_a_columns_kind_comes_from_its_conditions():
    rules = read(
        'IF a = 3 AND b = "3" AND c = 007 AND d in {3, many} AND 2024-01-31 < e AND f contains hi '
        "AND g does not have go AND h per i + [j = red] > 2 AND k is missing AND k < 1 THEN y"
    )
    kinds = "number category category category date text list number number category number"
    assert [column.kind for column in rules.columns] == kinds.split()


@settings(max_examples=25)
@given(models_and_rows())
def test_any_exported_text_predicts_as_its_model(case):
    rules, rows = case
    again = read(export(rules, "text"))
    assert (again.labels, again.predict(rows).tolist()) == (
        rules.labels,
        rules.predict(rows).tolist(),
    )


def test_gfm_keeps_its_scale():
    rules = replace(WEIGHTED, decision=Decision("gfm"), points_per_logit=1.5)
    assert rules.predict(X).tolist() != replace(rules, points_per_logit=20).predict(X).tolist()
    assert read(export(rules, "text")).predict(X).tolist() == rules.predict(X).tolist()


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    def run(line, rules, rows=""):
        Path("rules.txt").write_text(rules, "utf-8")
        Path("new.csv").write_text(rows, "utf-8")
        status = main(line.split())
        output = capsys.readouterr()
        return output.err if status else output.out.split()

    monkeypatch.chdir(tmp_path)
    return run


def test_exported_text_says_how_cells_were_written(command):
    columns = (
        Column("pay", "number", (), Notation(decimal=",", thousands=".", gaps=("9999",))),
        Column("day", "date", (), Notation(day_first=True)),
    )
    blank = RuleSet((), columns, ("y",), (0.5,))
    text = export(parse_rules("IF pay > 1000 AND day > 2024-06-01 THEN y", blank), "text")
    rows = "pay,day\n1.200,01/07/2024\n1.200,07/01/2024\n9999,01/07/2024\n"
    assert command("predict rules.txt new.csv", text, rows) == ["y", "1", "0", "0"]


def test_the_commands_take_typed_rules_and_invent_no_probability(command):
    rules, rows = "# ours\nIF age is missing OR zip = 7 THEN y", "age,zip\nNA,1\n3,7.0\n3,1\n"
    assert command("predict rules.txt new.csv", rules, rows) == ["y", "1", "1", "0"]
    assert "predict(row:" in command("export rules.txt --format python", rules)
    for line in ("predict rules.txt new.csv", "export rules.txt --format python"):
        assert "no measured probabilities" in command(f"{line} --probabilities", rules, rows)
    typo = command("predict rules.txt new.csv", rules.replace("age", "agee"), rows)
    assert "Line 2 of rules.txt reads agee. Did you mean age?" in typo
    assert "READ zip AS category" in command("predict rules.txt new.csv", rules, rows + "3,B1\n")


def test_load_model_gives_classes_and_no_probabilities(tmp_path):
    (tmp_path / "r.txt").write_text("IF x > 2 AND c = p THEN big\nOTHERWISE small")
    model = load_model(tmp_path / "r.txt")
    model.save(tmp_path / "m.json")
    for loaded in (model, load_model(tmp_path / "m.json")):
        assert loaded.predict(X[:3]).tolist() == ["small", "small", "big"]
        with pytest.raises(DataError, match="no measured probabilities"):
            loaded.predict_proba(X)


def test_an_arrays_columns_are_never_taken_in_the_order_of_the_text():
    rows = np.array([[0, 5, 1], [5, 0, 1]])
    for table in (rows, sparse.csr_array(rows), rows.tolist()):
        assert read("IF x1 > 2 AND x0 < 2 THEN a").predict(table).tolist() == [[1], [0]]
    with pytest.raises(DataError, match="Pass a DataFrame"):
        read("IF b > 2 AND a < 2 THEN y").predict(rows[:, :2])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_is_read(encoding):
    rules = read("IF town = “Orléans” THEN café\r\nIF x > 1 THEN b\r\n".encode(encoding))
    assert str(rules) == "IF town = Orléans THEN café\nIF x > 1 THEN b"


@pytest.mark.parametrize(
    ("second_line", "message"),
    [
        ("IF x > 1 b", "Expected AND, OR or THEN here. Look at 'b'."),
        ("IF days open > 1 THEN a", 'If "days open" is one column, put it in quotes'),
        ("IF ok = true THEN a", "put it in quotes"),
        ("IF h >= fair THEN a", "READ h AS ordered {"),
        ("IF x = red THEN a", "x is a category here, but a number on line 1"),
        ("IF x > 2 THEN no label", "Add PREDICT FIRST"),
        ("IF x > 2 THEN a, b\nOTHERWISE b", "exactly one class"),
        ("a STARTS 3", "PREDICT TOP 1"),
        ("a NEEDS 3\nPREDICT GFM", "use STARTS"),
        ("IF x > 2 THEN b\nLABELS a", "b is not a label. Choose from a."),
        ("READ h AS ordered {p, p}", "named twice"),
        ('READ x AS number WITH decimal "!"', "No column is written so"),
        ("# The first rule that a row meets gives it all of its labels.", "PREDICT FIRST"),
        ("# A grade implies those below it.", "GRADES"),
        ("IF " + "(" * 5000, "nested"),
        ("IF x = " + '"\\' * 200_000, "never closed"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_names_its_line(second_line, message):
    with pytest.raises(DataError, match=rf"rules\.txt: Line 2: .*{re.escape(message)}"):
        read(f"IF x > 1 THEN a\n{second_line}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"IF x > 1 THEN a +1", "Line 1: .*a NEEDS 5"),
        (b"IF x > 1 THEN a\nOTHERWISE b\nOTHERWISE a", "Line 3: Line 2 has already"),
        (b"", "it is empty"),
        (b"x,labels\n1,a\n", "no line begins with IF"),
        (b"PK\x03\x04" + bytes(range(256)) * 9, "not a rulescope model"),
        (b'{"format": "rulescope-model", "vers', "cut short"),
        (b"[1, 2]", "something else"),
        (b'{"format": "rulescope-model", "version": 3}', "its columns is missing"),
        (b"IF x > 1 THEN a\n" * (MAX_TYPED_LINES + 1), "at most 20,000"),
        (b"#" * (MAX_TYPED_BYTES + 1), "limit of 2 MiB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_that_is_no_model_is_refused_in_plain_words(content, message):
    with pytest.raises(DataError, match=message):
        read(content)


N_TRIALS = 80
PYTHONS_WORDS = re.compile(r"object|argument|indices|Expecting|unhashable|unpack|literal|NoneType")
WRONG = [None, True, -1, 10**30, 1e300, float("nan"), "", "x", [], [[]], ["x"], {}, {"name": 1}]


def places_in(entry):
    for key in entry if isinstance(entry, dict) else range(len(entry)):
        yield entry, key
        if isinstance(entry[key], dict | list):
            yield from places_in(entry[key])


def use_or_refuse(content):
    """Return whether it opened. Any error but a `DataError` in our own words fails the test."""
    try:
        saved = SavedModel.from_bytes(content, "m")
        rules = restored(saved, "m").rules_
        rules.predict(pd.DataFrame({column.name: [None] for column in rules.columns}))
        for form in ("text", "csv", "python", "sql"):
            export(rules, form, dialect="duckdb" if form == "sql" else None)
        saved.to_json()
    except DataError as error:
        assert not PYTHONS_WORDS.search(str(error).replace("objective", ""))  # noqa: PT017
        return False
    return True


@pytest.mark.parametrize(
    "name", ["model-v1.json", "model-v2.json", "../released/0.3.0/models/scorecard.json"]
)
def test_no_damaged_model_raises_a_python_error(name):
    whole = json.loads((Path(__file__).parent / name).read_bytes())
    chance, opened = random.Random(0), set()
    for _ in range(N_TRIALS):
        document = copy.deepcopy(whole)
        part = chance.choice(list(document))
        inner = places_in(document[part]) if isinstance(document[part], dict | list) else ()
        entry, key = chance.choice([(document, part), *inner])
        if chance.random() < 0.15:
            del entry[key]
        else:
            entry[key] = chance.choice(WRONG)
        opened.add(use_or_refuse(json.dumps(document).encode()))
    assert opened == {True, False}


def test_no_damaged_text_raises_a_python_error():
    text = (
        "IF 1 < x <= 2 AND NOT ( c in { p , q } OR t contains hi ) THEN a +1 , b -2 \n "
        "IF h > lo AND x per ifmissing ( z , 1 ) + [ d > 2024-01-01 ] > 3 THEN b +1 \n "
        "a STARTS 1 \n PREDICT TOP 1 \n SCALE 3 \n GRADES a , b \n "
        "READ h AS ordered { lo , hi } WITH gaps { no } , day_first true , encoding cp1252"
    )
    chance, opened = random.Random(0), set()
    for _ in range(N_TRIALS):
        words = text.split(" ")
        other = chance.choice([*words, "", "OTHERWISE", "FIRST", "NEEDS", '"', "1e999"])
        words[chance.randrange(len(words))] = other
        opened.add(use_or_refuse(" ".join(words).encode()))
    assert opened == {True, False}


def measure(text, rows=X, truth=Y):
    typed = read(text)
    rules = measured(typed, typed.fires(rows), truth[list(typed.labels)].to_numpy(float))
    assert is_measured(rules)
    assert rules.predict(rows).tolist() == typed.predict(rows).tolist()
    return rules


def test_a_rules_probability_is_measured_where_it_is_the_best():
    rules = measure("IF x > 2 THEN a\nIF x in {5, 6} THEN a")
    # 2 of 2, then 1 of the 3 rows that are left beside a rate of 3.5 / 6, and 1 of the other 3.
    assert [rule.weights for rule in rules] == [(0.3958,), (0.8333,)]
    assert rules.baselines == (1.5 / 4,)


def test_measuring_changes_no_decision():
    assert measure("IF x > 6 THEN a\nOTHERWISE b").otherwise == "b"  # Those rows favour a.
    measure("IF x > 4 THEN a +90\na STARTS -40\nb STARTS 7\nPREDICT TOP 1")
    measure("IF x > 4 THEN a +90\na STARTS -40\nb STARTS 7\nPREDICT GFM")


def test_typed_points_get_the_probabilities_of_a_logistic_regression():
    rules = measure("IF x > 2 THEN a +3\nIF x > 4 THEN a +1\na NEEDS 4")
    points = rules.tally(rules.fires(X))
    expected = LogisticRegression(C=1e9, tol=1e-8).fit(points, Y.a).predict_proba(points)[:, 1]
    assert rules.predict_proba(X)[:, 0] == pytest.approx(expected, abs=1e-3)
