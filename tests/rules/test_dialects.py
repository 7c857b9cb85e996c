"""SQL for a database predicts there as the model does, whatever the columns' types."""

import json
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from mlcore import DataError, load_dataset
from mlcore.cli import main
from mlcore.data.columns import Column
from mlcore.data.kinds.gaps import GAP_WORDS
from mlcore.data.notation import Notation
from mlcore.rules.exports import export, obstacle
from mlcore.rules.expressions import ColumnValue, Condition, Formula, Operation
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import Decision, Rule, RuleSet
from tests.rules import test_searches as searches
from tests.rules.databases import OPENERS, open_sqlite
from tests.rules.test_probabilities import MODELS, ROWS
from tests.tables import EXPORTABLE, ODD, models_and_rows

SEARCHING = ["duckdb", "postgres"]
TEXT = {
    "sqlite": "TEXT COLLATE NOCASE",
    "duckdb": "VARCHAR COLLATE NOCASE",
    "postgres": "TEXT",
    "mysql": "VARCHAR(200)",
}
DOUBLE = "DOUBLE PRECISION"
NAIVE = {"sqlite": "TEXT", "duckdb": "TIMESTAMP", "postgres": "TIMESTAMP", "mysql": "DATETIME(6)"}


@pytest.fixture(scope="session")
def opened():
    with ExitStack() as stack:
        yield cache(lambda dialect: stack.enter_context(OPENERS[dialect]()))


@pytest.fixture(scope="module", params=OPENERS)
def database(request, opened):
    return opened(request.param)


@pytest.fixture(scope="module", params=SEARCHING)
def searching(request, opened):
    return opened(request.param)


def check(database, model, X, types, stored=None, probabilities=False):
    """Compare the model's labels for `X` with the database's, in each of its quoting modes."""
    rows = X.astype(object).where(X.notna(), None).to_numpy().tolist()
    rows = [[str(own) if isinstance(own, pd.Timestamp) else own for own in row] for row in rows]
    database.load(dict(zip(X, types, strict=True)), [[own] for own in stored] if stored else rows)
    sql = export(model, "sql", dialect=database.dialect, keep=["row id"])
    expected = [[place, *row] for place, row in enumerate(model.predict(X).tolist())]
    for mode in database.modes or ["SELECT 1"]:
        database.run(mode)
        names, found = database.select(sql)
        assert names == ["row id", *model.labels]
        assert sorted(found) == expected
        if probabilities:
            check_probabilities(database, model, X)


def check_probabilities(database, model, X):
    """`X` is already loaded."""
    sql = export(model, "sql", dialect=database.dialect, keep=["row id"], probabilities=True)
    names, found = database.select(sql)
    assert names == ["row id", *model.labels, *(f"probability {name}" for name in model.labels)]
    labels, probabilities = np.hsplit(np.array(sorted(found), object)[:, 1:], 2)
    assert labels.tolist() == model.predict(X).tolist()
    assert set(map(type, probabilities.flat)) == {float}
    assert_allclose(probabilities.astype(float), model.predict_proba(X), rtol=1e-9, atol=1e-300)


def check_column(database, column, tests, cells, sql_type, stored=None):
    """Give each test a label, so that none hides another."""
    tests = [Condition(column.name, *own) if isinstance(own, tuple) else own for own in tests]
    tests += [Condition(column.name, "is missing"), Condition(column.name, "is known")]
    labels = tuple(f"test {place}" for place in range(len(tests)))
    rules = tuple(Rule(test, (n,), (1.0,)) for test, n in zip(tests, labels, strict=True))
    model = RuleSet(rules, (column,), labels, (0.1,) * len(labels))
    X = pd.DataFrame({column.name: pd.Series([*cells, None], dtype=object)})
    check(database, model, X, [sql_type], stored and [*stored, None])


@settings(max_examples=30)
@given(case=models_and_rows(EXPORTABLE))
def test_any_rules_predict_as_the_model_does(database, case):
    model, X = case
    assume(not obstacle(replace(LIKE, labels=(*model.labels, *X)), "sql", database.dialect))
    types = [DOUBLE, TEXT[database.dialect], NAIVE[database.dialect]]
    fits = not obstacle(model, "sql", database.dialect, probabilities=True)
    check(database, model, X, types, probabilities=fits)


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_probabilities_are_those_of_the_model(database, model):
    check(database, model, ROWS, [DOUBLE, DOUBLE], probabilities=True)


def test_probabilities_need_no_mathematical_functions_in_sqlite():
    with open_sqlite() as database:
        for name in ("exp", "pow", "power", "ln"):
            database.cursor.connection.create_function(name, -1, None)
            database.cursor.connection.create_function(name, 1, None)
        check(database, MODELS["weighted"], ROWS, [DOUBLE, DOUBLE], probabilities=True)


def test_odd_text_stays_text(database):
    categories = (*ODD, "red", "Red", "red ", "ne", "a\\", "\\'", "`", "😀", "", "*/", "\r-- x")
    column = Column("`a\\'\"\n*/ ? :b", "category", categories)
    tests = [(sign, own) for own in categories for sign in "=≠"]
    check_column(database, column, tests, categories, TEXT[database.dialect])


@pytest.mark.parametrize(
    ("sql_type", "cells"),
    [
        ("BOOLEAN", [True, False]),
        ("BIGINT", [0, 1, -3, 2**53 + 1]),
        ("DECIMAL(30, 10)", [0.1, 1, 1234567.1234567]),
        ("VARCHAR(20)", ["0.1", "10", "9"]),
        (DOUBLE, [0.1, 0.1 + 0.2, 1e-150, -1.7e150, 0.10000000149011612, 4.35679e-5, 1e23]),
    ],
)
def test_a_number_of_any_type(database, sql_type, cells):
    tests = [(sign, float(own)) for own in cells for sign in "=>"]
    tests.append(Formula(Operation("÷", ColumnValue("x"), 2.0), "≥", 0.5))
    check_column(database, Column("x", "number"), tests, cells, sql_type)


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "mysql"])
def test_a_32_bit_float_is_its_shortest_decimal(opened, dialect):
    random = np.random.default_rng(0)
    values = [0, 0.1, 1 / 3, 16777216, 33554448, 1048576.25, 1e-30, 1e30, 999999.94]
    values = np.float32([*values, *random.normal(size=80) * 10.0 ** random.integers(-9, 12, 80)])
    cells = [float(str(own)) for own in values]
    tests = [("=", own) for own in cells] + [(">", 0.1)]
    check_column(opened(dialect), Column("x", "number"), tests, cells, "FLOAT4", values.tolist())


def test_nan_is_a_gap(searching):
    nothing = Operation("−", ColumnValue("x"), ColumnValue("x"))
    tests = [(">", 0.0), Formula(nothing, "≥", 0.0), Formula(Operation("÷", nothing, 1.0), "≤", 0)]
    cells = [np.nan, np.inf, 1.0]
    check_column(searching, Column("x", "number"), tests, cells, DOUBLE, ["NaN", "Infinity", "1"])


@pytest.mark.parametrize("kind", ["category", "ordered"])
@pytest.mark.parametrize(
    ("sql_type", "categories", "cells", "stored"),
    [
        ("BOOLEAN", ("False", "True"), [False, True], None),
        ("BOOLEAN", ("no", "yes"), ["no", "yes"], [False, True]),
        ("BIGINT", ("1", "02", "x", str(2**60)), [0, 1, 2, 2**60, 2**60 + 1], None),
        (DOUBLE, ("1", "2.0", "2.5"), [1.0, 2.0, 2.5, 3.0], None),
        ("DECIMAL(5, 2)", ("10", "2.5"), [10.0, 2.5, 1.0], None),
        ("CHAR(9)", ("1", "True", "x"), ["1", "1.0", "01", "True", "true", "x"], None),
    ],
)
def test_a_category_of_any_type(database, kind, sql_type, categories, cells, stored):
    column = Column("x", kind, categories)
    signs = "=≠" if kind == "category" else "≠≥"
    tests = [(sign, column.level(own)) for own in categories for sign in signs]
    if kind == "category":
        tests = [(sign, str(own)) for sign, own in tests]
    check_column(database, column, tests, cells, sql_type, stored)


def test_mysql_tells_bits_from_bytes(opened):
    column, tests = (
        Column("x", "category", ("False", "True", "red")),
        [("=", "False"), ("=", "red")],
    )
    check_column(opened("mysql"), column, tests, [True, False], "BIT(1)")
    check_column(opened("mysql"), column, tests, ["red", "False", "0"], "VARBINARY(9)")


def test_a_column_may_be_called_true(database):
    check_column(database, Column("True", "number"), [(">", 1.0)], [1.0, 2.0], DOUBLE)


def test_a_date_of_any_type_is_read_in_utc(database):
    moments = ["2024-01-01", "2024-01-01 08:30:00", "2023-12-31 23:59:59.999999"]
    tests = [(sign, pd.Timestamp(own)) for own in moments for sign in "=>≥"]
    zoned = ["2024-01-01 05:30:00+05:30", "2024-01-01T08:30:00Z", "2023-12-31 23:30:00-00:30"]
    zoned += ["2024-01-01T01:59:59.999999+02:00", "2024-01-01 10:30:00+02", "2024-01-01T10:30+02"]
    zoned += ["2024-01-01 10:30:00+0200", "2023-12-31 23:30:00-0030", "2023-12-31 13:00:00.0-11"]
    zoned += ["2024-01-01 14:15:00 +05:45", "2024-01-01 03:30:00 -0500", "2024-01-01T08:30Z"]

    def agrees(sql_type, cells, stored=None):
        check_column(database, Column("day", "date"), tests, cells, sql_type, stored)

    agrees("DATE", ["2024-01-01", "2024-01-02"])
    agrees(NAIVE[database.dialect], moments)
    agrees(TEXT[database.dialect], [*moments, *zoned, "2024-01-01T08:30:00", "2024-01-01 08:30"])
    stored = ["2024-01-01 08:30:00 UTC", " 2024-01-01 ", "2023-12-31 23:59:59.9999999"]
    agrees(TEXT[database.dialect], [moments[1], moments[0], moments[2]], stored)
    if database.dialect == "mysql":
        agrees("TIMESTAMP(6) NULL", zoned[:1], ["2024-01-01 05:30:00"])
    elif database.dialect != "sqlite":
        agrees("TIMESTAMPTZ", [*zoned[:4], "1890-01-01 00:00:00+00:00"])


def assert_stops(database, column, sql_type, stored, message):
    """One such cell, after a gap, must stop the query with an error that says why."""
    rule = Rule(Condition(column.name, "is known"), ("a",), (1.0,))
    sql = export(RuleSet((rule,), (column,), ("a",), (0.1,)), "sql", dialect=database.dialect)
    for cell in stored:
        database.load({column.name: sql_type}, [[None], [cell]])
        with pytest.raises(Exception, match=message):
            database.select(sql)


GAPS = [*GAP_WORDS, "NA", "N/A", "NaN", "#N/A", "?", " ", " NA ", "\t", "\r\n", "\xa0"]


def test_gap_words_among_numbers_and_dates_are_gaps(database):
    text, gaps = TEXT[database.dialect], [None] * len(GAPS)
    tests = [("=", 0.0), ("=", 1.0), ("=", -25.0), (">", 0.0), ("<", 5.0)]
    cells, stored = [-25, 1, 0.5, 1, 0, *gaps], [" -2.5e1 ", "+1.", ".5", "True", "false", *GAPS]
    for sql_type in [text, "REAL"] if database.dialect == "sqlite" else [text]:
        check_column(database, Column("x", "number"), tests, cells, sql_type, stored)
    tests = [(sign, pd.Timestamp("2024-01-01")) for sign in "<≥"]
    check_column(database, Column("x", "date"), tests, gaps, text, GAPS)


@pytest.mark.parametrize("kind", ["category", "ordered"])
def test_a_blank_category_is_a_gap_unless_the_model_knows_it(database, kind):
    stored = ["", " ", "?", "\r", "NA", "red"]
    for categories, cells in [
        (("red", "NA"), [None, None, None, None, "NA", "red"]),
        (("red", "NA", "?", " "), [None, " ", "?", None, "NA", "red"]),
    ]:
        column = Column("x", kind, categories)
        tests = [("≠", column.level("red") if kind == "ordered" else "red")]
        check_column(database, column, tests, cells, TEXT[database.dialect], stored)


def test_the_values_that_were_named_as_gaps_are_gaps(database):
    notation, text = Notation(gaps=("-9", "Don't know")), TEXT[database.dialect]
    number = Column("x", "number", notation=notation)
    check_column(database, number, [("<", 5.0)], [-9.0, 3.0, None], DOUBLE)
    check_column(database, number, [("<", 5.0)], ["-9.0", "3", "don't know "], text)
    category = Column("x", "category", ("north", "south"), notation)
    check_column(database, category, [("=", "north")], ["north ", "Don’t know", "-9", "x"], text)


def test_a_date_that_was_named_as_a_gap_is_one_in_a_column_of_timestamps(database):
    gaps = "1900-01-01", "9999-12-31 23:59:59", "never"
    column = Column("x", "date", notation=Notation(gaps=gaps))
    stored = ["1900-01-01 00:00:00", "9999-12-31 23:59:59", "1900-01-01 08:00:00"]
    cells = [None, None, pd.Timestamp(stored[-1])]
    tests = [(sign, pd.Timestamp("2024-01-01")) for sign in "<≥"]
    check_column(database, column, tests, cells, NAIVE[database.dialect], stored)


@pytest.mark.parametrize(("kind", "test"), [("text", "contains"), ("list", "has")])
def test_a_text_or_a_list_may_be_named_as_a_gap(searching, kind, test):
    column = Column("x", kind, notation=Notation(gaps=("no idea",)))
    cells = ["No idea", "idea", None]
    check_column(searching, column, [(test, "idea")], cells, TEXT[searching.dialect])


def test_text_that_is_no_number_stops_the_query(database):
    stored = ["abc", "12 kg", "$1,200", "1,5", "0x10", "1e", "1 2", "<5", "2024-01-01", "+"]
    message = "column x has a value that is no number"
    assert_stops(database, Column("x", "number"), TEXT[database.dialect], stored, message)


def test_text_that_is_no_date_stops_the_query(database):
    column, text = Column("x", "date"), TEXT[database.dialect]
    stored = ["soon", "now", "01/02/2024", "24-01-02", "45000", "08:30:00", "0000-00-00"]
    stored += [f"2024-01-01 08:30:00{end}" for end in (" EST", " PM", "+2", "+02:0", "+02:00 x")]
    assert_stops(database, column, text, stored, "column x has a value that is no date")
    assert_stops(database, column, "INTEGER", [1704067200, 20240101], "is no date")
    assert_stops(database, column, text, ["2024-02-30"], "is no date|out of range")


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "mysql"])
def test_an_enum_is_its_text_and_a_time_is_no_number(opened, dialect):
    database, enum = opened(dialect), "ENUM ('30', '1', '2.5', 'NA')"
    if dialect != "mysql":
        database.run(f"CREATE TYPE doses AS {enum}")
        enum = "doses"
    number, stored = Column("x", "number"), ["30", "1", "2.5", "NA"]
    check_column(database, number, [("=", 1.0), (">", 2.6)], [30, 1, 2.5, None], enum, stored)
    check_column(database, Column("x", "category", tuple(stored)), [("=", "1")], stored, enum)
    for sql_type, cell in [("TIME", "00:01:30"), ("DATE", "2024-01-01")]:
        assert_stops(database, number, sql_type, [cell], "is no number")
    assert_stops(database, Column("x", "date"), "TIME", ["10:11:12"], "is no date")


def test_a_domain_is_read_as_the_type_that_it_is_made_from(opened):
    database = opened("postgres")
    bases = {"flag": "BOOLEAN", "consent": "flag", "code": "INTEGER", "single": "REAL"}
    bases |= {"document": "JSONB", "instant": "TIMESTAMPTZ"}
    database.run(*(f"CREATE DOMAIN {name} AS {base}" for name, base in bases.items()))
    answers, number = Column("x", "category", ("no", "yes", "007")), Column("x", "number")
    for domain in ("flag", "consent"):
        check_column(database, answers, [("=", "yes")], ["no", "yes"], domain, [False, True])
        check_column(database, number, [(">", 0.0)], [False, True], domain)
    check_column(database, answers, [("=", "007")], [7, 8], "code")
    check_column(database, number, [("=", 33554450.0)], [33554450.0], "single", [33554448])
    tests = [("=", pd.Timestamp("2024-01-01"))]
    check_column(database, Column("x", "date"), tests, ["2024-01-01 02:00:00+02:00"], "instant")
    assert_stops(database, answers, "document", ['"yes"'], "column x has JSON")


@pytest.mark.parametrize(
    ("dialect", "sql_type"),
    [("duckdb", "JSON"), ("postgres", "JSON"), ("postgres", "JSONB"), ("mysql", "JSON")],
)
def test_json_stops_the_query_unless_it_is_read_as_a_list(opened, dialect, sql_type):
    database = opened(dialect)
    stored = ['"red"', ' "red" ', "null", "1.0", "true", '{"a":1}', '"2024-01-01"']
    kinds = ["number", "date", "category", "ordered", *(["text"] if dialect in SEARCHING else [])]
    for kind in kinds:
        assert_stops(database, Column("x", kind, ("red",)), sql_type, stored, "column x has JSON")
    if dialect in SEARCHING:
        cells, stored = ["go; a", None, ["go"]], ['"go; a"', "null", '[ "go" ]']
        check_column(database, Column("x", "list", ITEMS), HAS, cells, sql_type, stored)


def test_bytes_are_not_taken_for_the_digits_that_they_spell(opened):
    database = opened("mysql")
    database.run("DROP TABLE IF EXISTS data", "CREATE TABLE data (kept0 BIT(8))")
    database.run(f"INSERT INTO data VALUES ({ord('1')})")
    with pytest.raises(Exception, match="has JSON or bytes"):
        database.select(export(SIMPLE, "sql", dialect="mysql"))


@settings(max_examples=10)
@given(
    terms=st.lists(searches.TERMS, min_size=5, max_size=10),
    texts=st.lists(searches.TEXTS.filter(lambda own: "\0" not in own), min_size=20, max_size=40),
)
def test_a_text_contains_what_it_does_in_the_model(searching, terms, texts):
    terms += ["strasse", "of*", "οδος", "how much", "ǰ", "k", "한"]
    texts += [*terms, *map(str.upper, terms), "Straße", "oﬃce", "how 🩷 much", "\u212a", "한"]
    terms += ["*好吃*", "*อร่อย*", "*n't"]
    texts += ["菜很好吃啊", "好。吃", "อาหารอร่อยมาก", "DON’T"]
    tests = [(verb, term) for term in terms for verb in ("contains", "does not contain")]
    check_column(searching, searches.NOTE, tests, texts, TEXT[searching.dialect])


def test_a_term_may_start_inside_what_a_letter_folds_to(searching):
    tests, texts = [("contains", "*ice*")], ["oﬃce", "RICE", "ace"]
    check_column(searching, searches.NOTE, tests, texts, TEXT[searching.dialect])


ITEMS = ("go", "a, b", "a, b, c", "C#", "f (x; y, z)", "né", "it's", "12", "[x]", "\\")
LISTS = st.lists(st.sampled_from([*ITEMS, "Go", " go\xa0", "ne\u0301", "a", "c", "(", ""]))
HAS = [(verb, item) for item in (*ITEMS, "a", "c") for verb in ("has", "does not have")]


@settings(max_examples=10)
@given(lists=st.lists(LISTS, min_size=5, max_size=10))
def test_a_list_has_what_it_does_in_the_model(searching, lists):
    cells = [mark.join(own) for own in lists for mark in ("; ", "|", ",", ", ", "\n")]
    cells = [cell for cell in cells if not cell.strip().startswith(("[", "(")) or cell in ITEMS]
    cells += [*map(json.dumps, lists), "['go', \"it's\"]", "<go> <C#>", "[12, null]", " ", *ITEMS]
    check_column(searching, Column("x", "list", ITEMS), HAS, cells, TEXT[searching.dialect])


def test_a_list_may_be_an_array_and_a_rare_spelling_stops_the_query(searching):
    column, lists = Column("x", "list", ITEMS), [["go", "a, b"], [], ["a", None], [None]]
    stored = ['{go,"a, b"}', "{}", "{a,NULL}", "{NULL}"]
    if searching.dialect == "duckdb":
        stored = [f"[{own[1:-1]}]" for own in stored]
    check_column(searching, column, HAS, lists, "TEXT[]", stored)
    check_column(searching, column, HAS, lists, "JSON", [*map(json.dumps, lists)])
    check_column(searching, column, HAS, [[12, 3]], "INTEGER[]", ["12,3".join(stored[1])])
    with pytest.raises(Exception, match="cannot split this list"):
        check_column(searching, column, HAS, ['[{"name": "go"}]'], "TEXT")


def test_real_texts_get_the_same_labels(searching):
    data = load_dataset(Path(__file__).parents[2] / "sample_data/banking.csv")
    like = RuleSet((), (Column("text", "text"),), ("card", "cost", "ask"), (0.1,) * 3)
    rules = """
        IF text contains any of {card, "withdraw*"} AND text does not contain credit THEN card
        IF text contains any of {"how much", "£", "charg*"} THEN cost
        IF text contains "?" AND text contains any of {"can't", "I'm", why} THEN ask
    """
    model = parse_rules(rules, like)
    assert model.predict(data.X).any(axis=0).all()
    check(searching, model, data.X, ["TEXT"])


LIKE = RuleSet((), (Column("kept0", "number"), searches.NOTE), ("a", "b"), (0.1, 0.1))
SIMPLE = parse_rules("IF kept0 > 1 THEN a", LIKE)


@pytest.mark.parametrize(
    ("table", "parts"), [("sales.orders", ["sales", "orders"]), ('"a.""b"', ['a."b'])]
)
def test_a_table_may_be_in_a_schema_and_a_rules_column_may_be_kept(database, table, parts):
    database.load({"kept0": "VARCHAR(9)"}, [["02"]], ".".join(map(database.name, parts)))
    sql = export(SIMPLE, "sql", table, dialect=database.dialect, keep=["row id", "kept0"])
    assert database.select(sql) == (["row id", "kept0", "a", "b"], [[0, "02", 1, 0]])


@pytest.mark.parametrize("rules", [SIMPLE, LIKE], ids=["one rule", "no rules"])
def test_without_a_dialect_the_sql_runs_in_sqlite_alone(database, rules):
    database.load({"kept0": DOUBLE}, [[2.0]])
    sql = export(rules, "sql")
    assert "runs only in SQLite" in sql
    for mode in database.modes or ["SELECT 1"]:
        database.run(mode)
        if database.dialect == "sqlite":
            assert database.select(sql) == (["a", "b"], [[len(rules), 0]])
        else:
            # Our MariaDB has no mysql.proc, where it looks for a function that it does not know.
            with pytest.raises(Exception, match=r"(?i)does not exist|mysql\.proc|syntax"):
                database.select(sql)


ALIASES = ["t", "n", "digits", "word", "item", "bound", "clock", "zone", "rest", "kept0", "kept_1"]
ALIASES += ["place", "classes", "p0", "p1", "points", "g0", "g1", "grades", "data"]
ALIASES += [
    "z0",
    "z1",
    "logits",
    "decider",
    "deciders",
    "shares",
    "others_cap",
    "squares",
    "u",
    "y",
]


@pytest.mark.parametrize("spell", [str.lower, str.upper])
@pytest.mark.parametrize(
    "options",
    [
        {"voting": "class"},
        {"voting": "weighted", "decision": Decision("top", k=1), "graded": True},
    ],
)
def test_columns_and_labels_may_have_the_names_that_the_sql_uses_inside(database, spell, options):
    names = tuple(map(spell, ALIASES))
    kinds = [("number", ">", 1.0, 2.5, "FLOAT4")]
    kinds += [("date", ">", pd.Timestamp("2000"), "2024-01-01", "TEXT")]
    if database.dialect in SEARCHING:
        kinds += [("list", "has", "go", "['a', 'go']", "TEXT")]
    for kind, sign, value, cell, sql_type in kinds:
        rules = tuple(Rule(Condition(name, sign, value), (name,), (1.0,)) for name in names)
        columns = tuple(Column(name, kind) for name in names)
        model = RuleSet(rules, columns, names, (0.1,) * len(names), **options)
        X = pd.DataFrame(np.where(np.eye(len(names)), cell, None), columns=names)
        check(database, model, X, [sql_type] * len(names), probabilities=True)


@pytest.mark.parametrize(
    ("columns", "labels", "keep"),
    [
        (["T", "t"], ["a"], []),
        (["T"], ["t"], []),
        (["x"], ["t", "T"], []),
        (["T"], ["a"], ["t"]),
        (["x"], ["T"], ["t"]),
        (["x"], ["a"], ["t", "T"]),
    ],
)
def test_names_that_differ_only_in_case_are_told_apart_or_refused(database, columns, labels, keep):
    rule = Rule(Condition(columns[0], ">", 1.0), (labels[0],), (1.0,))
    features = tuple(Column(name, "number") for name in columns)
    model = RuleSet((rule,), features, tuple(labels), (0.1,) * len(labels))
    if database.dialect == "postgres":
        database.load(dict.fromkeys(["t", "T", "x"], "INTEGER"), [[0, 2, 3]])
        names, rows = database.select(export(model, "sql", dialect="postgres", keep=keep))
        assert names == [*keep, *labels]
        assert rows == [[*map({"t": 0, "T": 2}.get, keep), 1, 0][: len(names)]]
    else:
        with pytest.raises(DataError, match="for the same name"):
            export(model, "sql", dialect=database.dialect, keep=keep)


@pytest.mark.parametrize(
    ("dialect", "names"), [("mysql", ["é", "É"]), ("postgres", ["x" * 63 + "a", "x" * 63 + "b"])]
)
def test_other_names_that_a_database_takes_for_one_are_refused(dialect, names):
    like = replace(LIKE, columns=tuple(Column(name, "number") for name in names))
    model = parse_rules(f"IF {names[1]} > 1 THEN a", like)
    with pytest.raises(DataError, match="for the same name"):
        export(model, "sql", dialect=dialect)
    assert export(model, "sql", dialect="duckdb")


@pytest.mark.parametrize("voting", ["any", "weighted", "first", "class"])
def test_comments_give_the_rules_own_numbers(voting):
    rules = replace(SIMPLE, voting=voting, pass_marks=(1, 1), last_number=2)
    assert "-- rule 3\n" in export(rules, "sql")


@pytest.mark.parametrize(
    ("rules", "options", "reason"),
    [
        (SIMPLE, {"dialect": "oracle"}, "Choose one of duckdb, postgres"),
        (SIMPLE, {"dialect": "sqlite", "table": "sales."}, "not a table's name"),
        (SIMPLE, {"keep": ["a"]}, "a label has that name"),
        (parse_rules("IF note contains x THEN a", LIKE), {"dialect": "mysql"}, "for DuckDB or"),
        (parse_rules("IF note is missing THEN a", LIKE), {"dialect": "sqlite"}, "for DuckDB or"),
        (replace(LIKE, labels=("a", "é" * 32)), {"dialect": "postgres"}, "63 bytes. Rename"),
        (replace(LIKE, labels=("a", "😀")), {"dialect": "mysql"}, "emoji"),
        (replace(LIKE, labels=tuple(map(str, range(2001)))), {"dialect": "sqlite"}, "over 2,000"),
        (replace(LIKE, decision=Decision("gfm")), {"dialect": "duckdb"}, "GFM"),
        (SIMPLE, {"keep": ["probability a"], "probabilities": True}, "a probability has that"),
        (SIMPLE, {"keep": ["Probability A"], "probabilities": True}, "for the same name"),
        (replace(LIKE, labels=tuple(map(str, range(2000)))), {"keep": ["id"]}, "Keep fewer"),
    ],
)
def test_what_cannot_be_exact_is_refused(rules, options, reason):
    with pytest.raises(DataError, match=reason):
        export(rules, "sql", **options)


@pytest.mark.parametrize(
    ("dialect", "labels", "reason"),
    [
        ("duckdb", ["a", "probability a"], "has the name that the probability of 'a' needs"),
        ("duckdb", ["a", "Probability A"], "for the same name"),
        ("postgres", ["a" * 52], "63 bytes"),
        ("mysql", ["a" * 244], "255 bytes"),
        ("postgres", range(833), "1,664 columns, and each label needs two"),
    ],
)
def test_probabilities_are_refused_where_only_the_labels_fit(dialect, labels, reason):
    rules = replace(LIKE, labels=tuple(map(str, labels)), baselines=(0.1,) * len(labels))
    assert export(rules, "sql", dialect=dialect)
    with pytest.raises(DataError, match=f"{reason}.*eave out the probabilities"):
        export(rules, "sql", dialect=dialect, probabilities=True)


def test_the_command_takes_a_dialect_and_columns_to_keep(tmp_path, capsys):
    (model := tmp_path / "model.json").write_bytes(SavedModel(SIMPLE).to_json())
    words = ["export", str(model), "--dialect", "mysql", "--keep", "id,day", "--keep", "shop"]
    assert main([*words, "--format", "sql"]) == 0
    expected = export(SIMPLE, "sql", dialect="mysql", keep=["id", "day", "shop"])
    assert capsys.readouterr().out == expected
    assert main(words) == 2
    assert "Choose the format sql" in capsys.readouterr().err
