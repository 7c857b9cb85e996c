"""A value reads and predicts alike, whichever library or file it comes by."""

import csv
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from mlcore import DataError, GCClassifier, load_dataset
from mlcore.data.columns import Column
from mlcore.data.loading import load_rows
from mlcore.data.samples import list_samples
from mlcore.rules.display.prediction_table import Predictions
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import RuleSet
from mlcore.support.safe_csv import to_csv
from tests.rules.test_exports import python_predictions

RANDOM = np.random.default_rng(0)
DAYS = RANDOM.integers(0, 100, 200).tolist()
LATE = pd.DataFrame({"late": np.array(DAYS) >= 50})
LIBRARIES = {
    "polars": pl.from_pandas,
    "lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow": pa.Table.from_pandas,
    "batch": pa.RecordBatch.from_pandas,
    "arrow dtypes": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
}


def fitted(X, Y):
    return GCClassifier(generations=3, random_state=0).fit(X, Y)


def written(text, *columns):
    return parse_rules(text, RuleSet((), columns, ("a", "b", "c"), (0.1, 0.1, 0.1)))


@pytest.mark.parametrize("convert", LIBRARIES.values(), ids=LIBRARIES)
def test_columns_of_any_library_are_matched_by_name(convert):
    X = pd.DataFrame(
        {"days": DAYS, "noise": RANDOM.random(200), "kind": ["x", "y", None, "z"] * 50}
    )
    Y = LATE.assign(is_x=X.kind == "x")
    model = fitted(convert(X), convert(Y))
    assert str(model.rules_) == str(fitted(X, Y).rules_)
    assert list(model.label_names_) == ["late", "is_x"]
    np.testing.assert_array_equal(model.predict(convert(X[["kind", "noise", "days"]])), Y)
    with pytest.raises(DataError, match="missing: days"):
        model.predict(convert(X.rename(columns={"days": "weeks"})))


def test_one_column_of_polars_keeps_its_name_and_its_lists():
    X = pl.DataFrame({"days": DAYS})
    assert list(fitted(X, pl.from_pandas(LATE)["late"]).label_names_) == ["late"]
    tags = pl.Series([["late", "slow"] if day >= 50 else ["early"] for day in DAYS])
    assert list(fitted(X, tags).label_names_) == ["early", "late", "slow"]


DRIVERS = {
    "decimal": ("number", lambda day: Decimal(day) / 10),
    "decimal and int": ("number", lambda day: Decimal(day) if day % 2 else day),
    "date": ("date", lambda day: date(2024, 1, 1) + timedelta(day)),
    "timedelta": ("number", timedelta),
    "period": ("date", lambda day: pd.Period("2020-01", "M") + day),
}


@pytest.mark.parametrize("dtype", [object, None])
@pytest.mark.parametrize(("kind", "make"), DRIVERS.values(), ids=DRIVERS)
def test_what_database_drivers_return_is_learned_from(kind, make, dtype):
    X = pd.DataFrame({"x": pd.Series([None, *map(make, DAYS[1:])], dtype=dtype)})
    model = fitted(X[1:], LATE[1:])
    assert (model.rules_.columns[0].kind, model.rules_.n_conditions) == (kind, 1)
    expected = [[0], *LATE[1:].astype(int).to_numpy().tolist()]
    assert model.predict(X).tolist() == expected
    assert model.predict(load_dataset(X.join(LATE), "late").X).tolist() == expected
    assert python_predictions(model.rules_, X.to_dict("records")) == expected


def test_a_short_float_is_the_decimal_that_it_prints_as_by_every_route(tmp_path):
    rules = written("IF x > 0.1 THEN a\nIF x ≥ 0.7 THEN b", Column("x", "number"))
    X = pd.DataFrame({"x": np.float32([0.1, 0.7, 0, 0, 0])})
    X.to_parquet(path := tmp_path / "x.parquet")
    routes = [X, X.to_numpy(), sparse.csr_array(X.to_numpy()), pl.from_pandas(X)]
    routes += [X.astype(own) for own in ("Float32", "float[pyarrow]", pd.SparseDtype("f4", 0))]
    routes += [pd.read_parquet(path), load_rows(path, rules.columns, rules.labels).X]
    expected = [[0, 0, 0], [1, 1, 0], *[[0, 0, 0]] * 3]
    assert [rules.predict(own).tolist() for own in routes] == [expected] * len(routes)
    assert python_predictions(rules, [{"x": own} for own in X.x.to_numpy()]) == expected


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize("sample", ["tickets", "rooms", "clinic", "banking"])
def test_a_frame_gets_the_guesses_and_notices_of_its_file(sample, convert):
    path = list_samples()[sample].path
    as_file, as_frame = load_dataset(path), load_dataset(convert(pd.read_csv(path)))
    pd.testing.assert_frame_equal(as_frame.X, as_file.X)
    pd.testing.assert_frame_equal(as_frame.Y, as_file.Y)
    assert as_frame.notices == as_file.notices


def test_a_frame_may_hold_amounts_codes_sets_and_mixtures():
    frame = pd.DataFrame(
        {
            "price": [f"€{day}" for day in DAYS],
            "zip": ["1234", "5678"] * 100,
            "tools": [{"a", "b"}, ["b"], ("c",), None] * 50,
            "mixed": [1, "x"] * 100,
            "level": pd.Categorical([3, 1, 2, 1] * 50, [3, 2, 1], ordered=True),
            7: pd.arrays.SparseArray([0, 1, 0, 2] * 50),
        }
    ).join(LATE)
    data = load_dataset(frame.rename_axis("id"), ["late"], test=frame[:20].rename_axis("id"))
    kinds = ["number", "number", "category", "list", "category", "ordered", "number"]
    assert list(data.reading.kinds.values()) == kinds
    assert (list(data.X.level.cat.categories), data.given_test.sum()) == (["3", "2", "1"], 20)
    with pytest.raises(DataError, match="not a list"):
        load_dataset([[1, 2]])


CSV = """flag,zip,size,day,level
FALSE,01234,3,2024-01-02,None
TRUE,05678,,2024-03-04,Mild
,,NA,,Severe
FALSE,01234,0.5,2023-01-01,
"""
COLUMNS = [
    Column("flag", "category", ("FALSE", "TRUE")),
    Column("zip", "category", ("01234", "05678")),
    Column("size", "number"),
    Column("day", "date"),
    Column("level", "ordered", ("None", "Mild", "Severe")),
]
RULES = """
IF flag = FALSE AND zip = "01234" THEN a
IF zip ≠ "01234" AND day > 2024-02-01 THEN b
IF size is missing THEN c
"""


def test_rows_from_pandas_or_the_csv_module_get_the_labels_of_their_file(tmp_path):
    (path := tmp_path / "rows.csv").write_text(CSV)
    rules, expected = written(RULES, *COLUMNS), [[1, 0, 0], [0, 1, 1], [0, 0, 1], [1, 0, 0]]
    assert rules.predict(load_rows(path, COLUMNS, rules.labels).X).tolist() == expected
    assert rules.predict(pd.read_csv(path)).tolist() == expected
    assert python_predictions(rules, pd.read_csv(path).to_dict("records")) == expected
    assert python_predictions(rules, csv.DictReader(CSV.splitlines())) == expected


def test_a_value_that_cannot_be_told_is_refused_by_its_column(tmp_path):
    (path := tmp_path / "rows.csv").write_text(CSV)
    rules = written("IF level ≤ None THEN a", *COLUMNS)
    with pytest.raises(ValueError, match=r"'level': NaN may be .* 'None'"):
        python_predictions(rules, pd.read_csv(path).to_dict("records"))
    rows = pd.read_csv(path, keep_default_na=False).to_dict("records")
    assert [own[0] for own in python_predictions(rules, rows)] == [1, 0, 0, 0]
    with pytest.raises(ValueError, match="Column 'size'"):
        python_predictions(written("IF size > 1 THEN a", *COLUMNS), [{"size": "1,5"}])
    twins = written('IF zip = "01" THEN a', Column("zip", "category", ("01", "1")))
    with pytest.raises(DataError, match="'zip': 1 may be '01' or '1'"):
        twins.predict(pd.DataFrame({"zip": [1]}))


def test_a_model_of_truth_values_reads_them_from_a_file(tmp_path):
    model = fitted(LATE, LATE.rename(columns={"late": "y"}))
    LATE.to_csv(path := tmp_path / "rows.csv", index=False)
    np.testing.assert_array_equal(
        model.predict(load_rows(path, model.rules_.columns, ["y"]).X), LATE
    )


def test_a_download_keeps_the_files_order_and_whole_numbers(tmp_path):
    (path := tmp_path / "rows.csv").write_text("size,a,id,zip\n3,1,007,01234\n,0,008,05678\n")
    rules = written('IF size > 1 AND zip = "01234" THEN a', *COLUMNS)
    table = Predictions(rules, load_rows(path, rules.used_columns, rules.labels)).table()
    assert to_csv(table.iloc[:, :4]).split() == path.read_text().split()


@pytest.mark.parametrize("dtype", [object, "str"])
def test_fit_and_load_dataset_agree_on_dates_amounts_and_spaces(dtype):
    frame = pd.DataFrame(
        {
            "day": [f"{1 + day % 28}/{1 + day // 28}/2024" for day in DAYS],
            "month": [f"1/{1 + day % 12}/2024" for day in DAYS],
            "price": [f"€{day},50" for day in DAYS],
            "zip": ["1234", "5678"] * 100,
            "site": ["north", "north ", " ", "?"] * 50,
        },
        dtype=dtype,
    )
    data = load_dataset(frame.join(LATE), "late")
    direct, loaded = fitted(frame, LATE), fitted(data.X, data.Y)
    assert direct.rules_.columns == loaded.rules_.columns
    assert [c.kind for c in direct.rules_.columns] == [
        "date",
        "date",
        "number",
        "category",
        "category",
    ]
    assert (
        direct.predict(frame).tolist()
        == loaded.predict(frame).tolist()
        == direct.predict(data.X).tolist()
    )


def test_fit_says_what_it_cannot_settle_about_a_column_of_strings():
    with pytest.raises(DataError, match="day or the month first"):
        fitted(pd.DataFrame({"x": ["01/02/2024", "03/02/2024"] * 100}), LATE)
    with pytest.warns(UserWarning, match="row 200: 'x' is 'soon'"):
        model = fitted(pd.DataFrame({"x": ["1.5"] * 199 + ["soon"]}), LATE)
    assert model.rules_.columns[0].kind == "category"


def test_a_frame_is_read_without_a_file(monkeypatch):
    monkeypatch.delattr("pyarrow.parquet.write_table")
    assert load_dataset(LATE.assign(days=DAYS), "late").reading.format == "DataFrame"
