"""A model reads new rows as it read the old ones, by every route, and answers each of them."""

import gzip
import io
import json
import sqlite3
from contextlib import closing

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mlcore import DataError, load_dataset, load_model, make_learner
from mlcore.cli import main
from mlcore.data.columns import Column
from mlcore.data.formats import delimited, parquet, records
from mlcore.data.loading import load_rows
from mlcore.rules.exports import export
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import RuleSet
from mlcore.support import limits
from tests.rules.test_exports import python_predictions

from .reading import read, said

SIZES = [[7, 95, 12, 57, 70, 30, 18, 64, 25, 88][n % 10] for n in range(120)]
BIG = [int(size > 50) for size in SIZES]


@pytest.fixture
def predict(tmp_path, capsysbinary):
    """Run the command. Return its table, or None if it failed, and what it said."""

    def run(model, content, *flags, name="new.csv"):
        if isinstance(model, RuleSet):
            SavedModel(model).save(model := tmp_path / "typed.json")
        (path := tmp_path / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        status = main(["predict", str(model), str(path), *flags])
        out, err = capsysbinary.readouterr()
        table = None if status else pd.read_csv(io.BytesIO(out), dtype=str, keep_default_na=False)
        return table, err.decode()

    return run


def typed(text, *columns):
    return parse_rules(text, RuleSet((), columns, ("big",), (0.1,)))


def flags_of(table):
    return table["big"].astype(int).tolist()


def fitted(content, tmp_path, name="t.csv", **options):
    data = read(content, "big", name, **options)
    make_learner("ender", n_rules=3, random_state=0).fit(data.X, data.Y).save(
        path := tmp_path / "m.json"
    )
    assert load_model(path).predict(data.X).ravel().tolist() == BIG
    return path


def table_of(cells, delimiter=","):
    return pd.DataFrame({"x": cells, "big": BIG}).to_csv(index=False, sep=delimiter)


NOTATIONS = {
    "thousands": ([f"{size}.000" for size in SIZES], {"decimal": ","}),
    "decimals": ([f"{size},125" for size in SIZES], {"decimal": ","}),
    "day first": (
        [f"0{1 + n % 9}/0{2 + 5 * big}/2024" for n, big in enumerate(BIG)],
        {"day_first": True},
    ),
    "minutes": ([f"{size // 60}:{size % 60:02}:00".removeprefix("0:") for size in SIZES], {}),
    "gaps": ([size if size > 50 or size < 20 else 999 for size in SIZES], {"gaps": {"x": [999]}}),
}


@pytest.mark.parametrize(("cells", "options"), NOTATIONS.values(), ids=NOTATIONS)
def test_a_column_is_read_as_it_was_in_training(cells, options, predict, tmp_path):
    path = fitted(content := table_of(cells), tmp_path, **options)
    assert flags_of(predict(path, content)[0]) == BIG
    model = load_model(path)
    assert model.predict(pd.DataFrame({"x": cells})).ravel().tolist() == BIG
    for row in (1, 2):  # One row alone shows less of its notation.
        assert flags_of(predict(path, f'x\n"{cells[row]}"\n')[0]) == [BIG[row]]


@pytest.mark.parametrize("case", ["thousands", "decimals", "gaps"])
def test_the_python_export_knows_the_notation_too(case, tmp_path):
    cells, options = NOTATIONS[case]
    rules = load_model(fitted(table_of(cells), tmp_path, **options)).rules_
    assert python_predictions(rules, [{"x": str(cell)} for cell in cells]) == [[big] for big in BIG]


def test_sql_stops_at_a_point_that_parted_thousands(tmp_path):
    cells, options = NOTATIONS["thousands"]
    rules = load_model(fitted(table_of(cells), tmp_path, **options)).rules_
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE t AS SELECT '60000' AS x")
        sql = export(rules, "sql", table="t")
        assert database.execute(sql).fetchall() == [(1,)]
        database.execute("INSERT INTO t VALUES ('60.000')")
        with pytest.raises(sqlite3.Error):
            database.execute(sql).fetchall()


def test_a_file_in_another_locale_is_read_by_its_own_cells(predict, tmp_path):
    path = fitted(table_of([f"{size},5" for size in SIZES], ";"), tmp_path)
    assert flags_of(predict(path, table_of([size + 0.5 for size in SIZES]))[0]) == BIG


def test_another_unit_is_refused(predict, tmp_path):
    path = fitted(table_of([f"${size}" for size in SIZES]), tmp_path)
    assert flags_of(predict(path, "x\n90\nUSD 7\n")[0]) == [1, 0]
    assert "line 2: 'x' is '€90', but the column is in $" in predict(path, "x\n€90\n")[1]


def test_the_encoding_and_the_quote_that_were_given_are_remembered(predict, tmp_path):
    rows = [f"'{'Łódź; east' if big else 'Gdańsk'}';{big}" for big in BIG]
    content = "\n".join(["x;big", *rows]).encode("cp1250")
    path = fitted(content, tmp_path, encoding="cp1250", quote="'", kinds={"x": "category"})
    assert flags_of(predict(path, content)[0]) == BIG
    assert flags_of(predict(path, 'n,x\n1,"Łódź; east"\n2,Gdańsk\n')[0]) == [1, 0]


@pytest.mark.parametrize(("encoding", "words"), [("cp1251", ["нет", "да"]), ("gbk", ["女", "男"])])
def test_one_short_word_is_read_in_the_training_files_encoding(encoding, words, predict, tmp_path):
    path = fitted(table_of([words[big] for big in BIG]).encode(encoding), tmp_path)
    assert flags_of(predict(path, f"x\n{words[1]}\n".encode(encoding))[0]) == [1]


@pytest.mark.parametrize("learned_as", ["cp1251", "cp1252"])
def test_a_models_own_words_show_the_encoding_even_if_they_are_garbled(learned_as, predict):
    content = "x\nМосква\nОмск\n".encode("cp1251")  # noqa: RUF001
    towns = tuple(content.decode(learned_as).split()[1:])
    rules = typed(f'IF x = "{towns[0]}" THEN big', Column("x", "category", towns))
    assert flags_of(predict(rules, content)[0]) == [1, 0]


def test_amounts_are_read_alike_where_other_formats_hold_them_as_text(predict, tmp_path):
    rows = pd.DataFrame({"x": [f"{size}.000 €" for size in SIZES]})
    path = fitted(table_of(rows["x"]), tmp_path, decimal=",")
    files = {"t.jsonl": rows.to_json(orient="records", lines=True), "t.parquet": rows.to_parquet()}
    assert [flags_of(predict(path, new, name=name)[0]) for name, new in files.items()] == [BIG] * 2


def test_fractions_are_refused_where_a_model_knows_percentages(predict, tmp_path):
    model = load_model(path := fitted(workbook(), tmp_path, "t.xlsx"))
    with pytest.raises(DataError, match="'x' holds fractions"):
        model.predict(pd.read_excel(io.BytesIO(workbook()), engine="openpyxl"))
    assert "'x' holds fractions" in predict(path, "x\n0.9\n0.1\n")[1]
    for cells in ("0.9%\n0.1%\n90%", "0.9\n0.1\n90"):
        assert flags_of(predict(path, f"x\n{cells}\n")[0]) == [0, 0, 1]
    assert flags_of(predict(path, "x\n0.9%\n0.1%\n")[0]) == [0, 0]


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["x", "big"])
    for row, (size, big) in enumerate(zip(SIZES, BIG, strict=True), 2):
        book.active.append([size / 100, big])
        book.active.cell(row, 1).number_format = "0%"
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_a_percentage_is_the_same_from_a_workbook_and_its_csv(predict, tmp_path):
    files = {"t.xlsx": workbook(), "t.csv": table_of([f"{size}%" for size in SIZES])}
    for trained_on, content in files.items():
        assert read(content, "big", trained_on).X["x"].tolist() == SIZES
        path = fitted(content, tmp_path, trained_on)
        for name, new in files.items():
            assert flags_of(predict(path, new, name=name)[0]) == BIG


def test_a_model_that_knows_a_workbooks_fractions_keeps_its_predictions(predict):
    rules = typed("IF x > 0.07 AND x ≤ 0.57 THEN big", Column("x", "number"))
    expected = [int(7 < size <= 57) for size in SIZES]
    assert flags_of(predict(rules, workbook(), name="t.xlsx")[0]) == expected
    assert rules.predict(read(workbook(), "big", "t.xlsx").X).ravel().tolist() == expected


OVER_50 = typed("IF x > 50 THEN big", Column("x", "number"))
URGENT = typed("IF text contains now THEN big", Column("text", "text"))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["p,60", ",", "q,70", ","], [1, 0, 1, 0]),
        ([",", "p,60"], [0, 1]),
        (["p,30", "q,30", "Total,60", "r,5"], [0, 0, 1, 0]),
        (["p,30", "q,30", "Subtotal,60"], [0, 0, 1]),
        (["p,60", "", "q,5", "r,7", "Source: the order book"], [1, 0, 0]),
    ],
)
def test_every_row_gets_one_row(rows, expected, predict):
    assert flags_of(predict(OVER_50, "\n".join(["firm,x", *rows, ""]))[0]) == expected


def test_a_first_row_of_new_categories_is_no_heading(predict):
    rules = typed("IF x = p THEN big", Column("x", "category", ("p", "q")))
    assert flags_of(predict(rules, "x,y\nnew,other\n" + "p,r\nq,s\n" * 6)[0]) == [0, *[1, 0] * 6]


@pytest.mark.parametrize("message", ["a; now", "a | now", "a, now", '"a, now"', "a\tnow"])
@pytest.mark.parametrize("n_times", [1, 20])
def test_a_lone_column_of_messages_may_hold_any_mark(message, n_times, predict):
    content = "\n".join(["text", "", *[message] * n_times, '""', "text", "now", ""])
    assert flags_of(predict(URGENT, content)[0]) == [0, *[1] * n_times, 0, 0, 1]


def test_ids_are_copied_to_the_letter_or_else_named(predict):
    ids = ["007", " k1 ", "?", "cafe\u0301", "1.50", "-12", "-x1", "=A1"]
    content = pd.DataFrame({"id": ids, "x": 60}).to_csv(index=False)
    table, notes = predict(OVER_50, content, "--keep", "id")
    assert table["id"].tolist() == [*ids[:-2], "'-x1", "'=A1"]
    assert "join on them: '-x1' in 'id', '=A1' in 'id'." in notes


def test_padding_is_ignored_by_predict_as_by_the_python_export():
    rules = typed("IF x = north THEN big", Column("x", "category", ("north", "south")))
    rows = pd.DataFrame({"x": ["north ", "\xa0north", "south", "?"]})
    for X in (rows, rows.astype("category")):
        assert rules.predict(X).tolist() == [[1], [1], [0], [0]]
    assert python_predictions(rules, rows.to_dict("records")) == [[1], [1], [0], [0]]


def test_columns_named_by_years_are_matched_by_name():
    X = pd.DataFrame({2022: SIZES, 2023: 0, 2024: 1}).set_axis(pd.RangeIndex(2022, 2025), axis=1)
    model = make_learner("ender", n_rules=3, random_state=0).fit(X, pd.DataFrame({"big": BIG}))
    assert model.predict(X.iloc[:, ::-1]).ravel().tolist() == BIG


def test_a_database_in_use_is_read_whole_by_its_path_and_not_in_silence_by_upload(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "t.db")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        for part in (slice(40), slice(40, None)):
            database.execute("PRAGMA wal_checkpoint")
            pd.DataFrame({"x": SIZES, "big": BIG})[part].to_sql(
                "t", database, index=False, if_exists="append"
            )
        by_path, uploaded = load_dataset(path, "big"), read(path.read_bytes(), "big", "t.db")
        assert len(load_rows(path, OVER_50.columns, []).X) == 120
    assert (len(by_path.X), "-wal" in said(by_path)) == (120, False)
    assert (len(uploaded.X), uploaded.notices[0].is_danger, "t.db-wal" in said(uploaded)) == (
        40,
        True,
        True,
    )


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 100)
    monkeypatch.setattr(delimited, "_CHARACTERS_PER_COLUMN", 0)
    monkeypatch.setattr(records, "_BATCH_CHARACTERS", 100)
    monkeypatch.setattr(parquet, "_BATCH_CELLS", 0)
    monkeypatch.setattr(parquet, "_FEWEST_BATCH_ROWS", 7)
    monkeypatch.setattr(limits, "MAX_BYTES", 600)  # A file that was loaded whole would be refused.


STREAMED = pd.DataFrame({"id": [f"{n:03}" for n in range(120)], "note": "a,\nb", "x": SIZES})


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", STREAMED.to_csv(index=False)),
        ("t.csv.gz", gzip.compress(STREAMED.to_csv(index=False).encode("utf-16"), mtime=0)),
        ("t.jsonl", STREAMED.to_json(orient="records", lines=True)),
        ("t.parquet", STREAMED.to_parquet()),
    ],
    ids=lambda given: given if len(given) < 20 else "",
)
def test_batches_give_what_the_whole_file_would(name, content, predict):
    table, _ = predict(OVER_50, content, "--keep", "id", name=name)
    assert (table["id"].tolist(), flags_of(table)) == (STREAMED["id"].tolist(), BIG)


@pytest.mark.usefixtures("small_batches")
def test_a_key_may_be_absent_from_a_batch_but_not_from_the_file(predict):
    absent = "\n".join([json.dumps({"n": 1})] * 40)
    assert flags_of(predict(OVER_50, absent + '\n{"x": 60}', name="t.jsonl")[0]) == [0] * 40 + [1]
    assert "lacks columns that the rules use: 'x'" in predict(OVER_50, absent, name="t.jsonl")[1]


@pytest.mark.usefixtures("small_batches")
def test_what_a_batch_shows_holds_for_later_ones_and_a_failure_writes_no_file(predict, tmp_path):
    rules = typed("IF x > 2024-06-01 THEN big", Column("x", "date"))
    content = "x\n13/01/2024\n" + "01/12/2024\n" * 60
    assert flags_of(predict(rules, content)[0]) == [0] + [1] * 60
    _, error = predict(rules, content + "01/13/2024\n", "-o", str(output := tmp_path / "out.csv"))
    assert ("another date order" in error, output.exists()) == (True, False)


@pytest.mark.usefixtures("small_batches")
def test_a_bar_shows_the_progress_on_a_terminal(predict, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    assert "#] 100%" in predict(OVER_50, STREAMED.to_csv(index=False))[1]


def test_rare_keys_are_listed_in_training_and_in_new_rows(predict, tmp_path):
    def record(n):
        keys = [f"w{n}_{k}" for k in range(12)] + ["loud"] * BIG[n]
        return json.dumps({"words": dict.fromkeys(keys, 1), "big": BIG[n]})

    content = "\n".join(map(record, range(120)))
    assert read(content, "big", "t.jsonl").reading.kinds == {"words": "list"}
    path = fitted(content, tmp_path, "t.jsonl")
    assert flags_of(predict(path, f"{record(1)}\n{record(2)}", name="t.jsonl")[0]) == BIG[1:3]
    assert np.array_equal(flags_of(predict(path, content, name="t.jsonl")[0]), BIG)
