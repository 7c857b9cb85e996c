import io
from datetime import date
from decimal import Decimal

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
    ],
)
def test_stored_types_are_kept(array, expected):
    buffer = io.BytesIO()
    pq.write_table(pa.table({"x": array, "tags": [["b", "a, c"], []]}), buffer)
    data = read(buffer.getvalue(), name="t.parquet")
    assert values(data.X) == {"x": expected}
    assert values(data.Y) == {"a, c": [1, 0], "b": [1, 0]}
