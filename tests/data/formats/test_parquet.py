import io
from datetime import date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ..reading import read, values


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
