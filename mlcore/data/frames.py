"""Tables in memory, from any library, and the values that database drivers put in them."""

from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

_ALWAYS_EXACT = {np.dtype(np.float16): 2**11, np.dtype(np.float32): 2**24}
"""Whole numbers up to here are their own shortest decimals."""


def as_pandas(given: Any) -> Any:
    """Convert a table or a column of polars, Arrow and their like. Leave anything else alone."""
    if isinstance(given, pd.DataFrame | pd.Series | np.ndarray):
        return given
    given = pa.table(given) if isinstance(given, pa.RecordBatch) else given
    found = nw.from_native(given, allow_series=True, pass_through=True)
    if isinstance(found, nw.LazyFrame):
        found = found.collect()
    if isinstance(found, nw.Series):
        return found.to_arrow().to_pandas().rename(found.name or None)
    return found.to_arrow().to_pandas() if isinstance(found, nw.DataFrame) else given


def as_decimals(values: NDArray[Any]) -> NDArray[Any]:
    """Widen short floats as they are written, so that 0.1 does not become 0.10000000149."""
    if values.dtype not in _ALWAYS_EXACT:
        return values
    wide = values.astype(np.float64)
    inexact = (np.rint(wide) != wide) | (np.abs(wide) > _ALWAYS_EXACT[values.dtype])
    wide[inexact] = pa.array(values[inexact]).cast(pa.string()).cast(pa.float64()).to_numpy()
    return wide


def plain(series: pd.Series) -> pd.Series:
    """Give decimals and durations (in seconds) a dtype of numbers, and periods one of dates."""
    if isinstance(series.dtype, pd.ArrowDtype):
        series = pa.array(series).to_pandas()
    if isinstance(series.dtype, pd.SparseDtype):
        series = pd.Series(series.array.astype(series.dtype.subtype))
    if series.dtype == object:
        series = _of_objects(series)
    if isinstance(series.dtype, pd.PeriodDtype):
        return series.dt.start_time
    if series.dtype.kind == "m":
        return pd.Series(series.to_numpy() / np.timedelta64(1, "s"))
    if series.dtype.kind == "f":
        floats = series.to_numpy(getattr(series.dtype, "numpy_dtype", None), na_value=np.nan)
        return pd.Series(as_decimals(floats))
    return series


def _of_objects(series: pd.Series) -> pd.Series:
    cells = series.dropna()
    kind = pd.api.types.infer_dtype(cells)
    with suppress(TypeError, ValueError, OverflowError):
        if kind in ("date", "datetime", "datetime64"):
            return pd.to_datetime(series, utc=True)
        if kind in ("timedelta", "timedelta64"):
            return pd.to_timedelta(series)
        if kind == "period":
            return pd.to_datetime(series.map(lambda period: period.start_time, na_action="ignore"))
        if kind in ("decimal", "floating") or (
            kind.startswith("mixed") and all(isinstance(cell, Real | Decimal) for cell in cells)
        ):
            return series.map(_as_float, na_action="ignore").astype("Float64")
    return series.convert_dtypes() if kind in ("integer", "boolean") else series


def _as_float(value: Any) -> float:
    return float(str(value) if isinstance(value, np.floating) else value)
