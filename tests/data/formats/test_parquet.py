import io
from datetime import date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ..reading import read, said, values


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (pa.array([0.1, None], pa.float32()), [0.1, None]),
        (pa.array([Decimal("1.50"), None]), [1.5, None]),
        (pa.array([2**60, 2**60 + 1]), [str(2**60), str(2**60 + 1)]),
        (pa.array(["1", "2"]), ["1", "2"]),
        (pa.array(["1", None]).dictionary_encode(), ["1", None]),
        (pa.array([date(2024, 1, 2), None]), [pd.Timestamp("2024-01-02"), None]),
        (pa.array([0, None], pa.timestamp("s", "Europe/Paris")), [pd.Timestamp(0), None]),
        (pa.array([timedelta(minutes=2), None]), [120, None]),
        (pa.array([UUID(int=1).bytes, None], pa.uuid()), [str(UUID(int=1)), None]),
        (pa.array(['"p"', None], pa.json_()), ['"p"', None]),
    ],
)
def test_stored_types_are_kept(array, expected):
    buffer = io.BytesIO()
    pq.write_table(pa.table({"x": array, "tags": [["b", "a, c"], []]}), buffer)
    data = read(buffer.getvalue(), name="t.parquet")
    assert values(data.X) == {"x": expected}
    assert values(data.Y) == {"a, c": [1, 0], "b": [1, 0]}


def test_int96_dates_do_not_overflow():
    days, buffer = [datetime(9999, 12, 31), datetime(1500, 1, 1)], io.BytesIO()
    pq.write_table(pa.table({"x": days, "a": [1, 0]}), buffer, use_deprecated_int96_timestamps=True)
    assert values(read(buffer.getvalue(), name="t.parquet").X) == {"x": days}


def test_a_named_index_comes_first_and_a_period_is_its_first_day():
    months = pd.PeriodIndex(["2024-02", None], freq="M")
    frame = pd.DataFrame({"x": months, "a": [1, 0], "b": [0, 1]}, pd.Index(["p", "q"], name="who"))
    data = read(frame.to_parquet(), -2, "t.parquet")
    assert values(data.X) == {"who": ["p", "q"], "x": [pd.Timestamp("2024-02-01"), None]}


def test_a_named_index_of_evenly_spaced_numbers_is_a_column():
    frame = pd.DataFrame(
        {"x": [5, 9, 7], "a": [1, 0, 1]}, pd.RangeIndex(2020, 2026, 2, name="year")
    )
    assert values(read(frame.to_parquet(), "a", "t.parquet").X)["year"] == [2020, 2022, 2024]


@pytest.mark.parametrize("has_dictionary", [True, False])
def test_an_order_is_kept_or_else_asked_for_and_never_made_up(has_dictionary):
    orders = {"word": ["low", "mid", "high"], "age": ["0-9", "10-19", "20+"]}
    columns = {n: pd.Categorical(order[::-1], order, ordered=True) for n, order in orders.items()}
    frame = pd.DataFrame(columns | {"a": [1, 0, 1]})
    data = read(frame.to_parquet(use_dictionary=has_dictionary), "a", "t.parquet")
    assert (list(data.X["age"].cat.categories), data.X["age"].cat.ordered) == (orders["age"], True)
    assert data.X["word"].cat.ordered == has_dictionary != ("without their order" in said(data))
    stated = pl.DataFrame(
        {"word": pl.Series(["high", "low"], dtype=pl.Enum(orders["word"])), "a": [1, 0]}
    )
    pq.write_table(stated.to_arrow(), content := io.BytesIO(), use_dictionary=has_dictionary)
    found = read(content.getvalue(), "a", "t.parquet").X["word"]
    assert list(found.cat.categories) == orders["word"]
