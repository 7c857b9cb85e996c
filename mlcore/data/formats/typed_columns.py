"""Arrow's typed columns as cells. Parquet files and tables in memory both come this way."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mlcore.data.cells import MOST_EXACT, STRINGS, Cells, Dates, Numbers, Text, text_of
from mlcore.data.frames import as_decimals
from mlcore.data.notices import Notices
from mlcore.data.spelling import spell, tidy
from mlcore.support.messages import in_full

TIMES_AS_SECONDS = "Durations and clock times were read as seconds"
_PERIOD = b"pandas.period"


def typed_cells(
    name: str, array: pa.Array, field: pa.Field, notices: Notices, *, may_hold_amounts: bool
) -> Cells:
    """With `may_hold_amounts`, strings such as €12 may turn out to be numbers."""
    if pa.types.is_duration(array.type):
        notices.add(TIMES_AS_SECONDS, in_full(name), column=name)
        seconds = array.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
        return Numbers(seconds, len(seconds))
    array = _without_extension(array, field)
    kind, types = array.type, pa.types
    if types.is_timestamp(kind) or types.is_date(kind):
        return Dates(array.to_numpy(zero_copy_only=False).astype("datetime64[us]"))
    if (numbers := _numbers(array)) is not None:
        return numbers
    if types.is_boolean(kind) or types.is_integer(kind):  # Here a null is unknown, and not blank.
        encoded = array.dictionary_encode()
        words = np.array([*map(spell, encoded.dictionary.to_pylist())], STRINGS)
        return Text(encoded.indices.cast(pa.int64()).fill_null(-1).to_numpy(), words)
    text = text_of(_strings(array))
    if types.is_dictionary(kind) and kind.ordered:
        text = text._replace(order=_order(array.dictionary.to_pylist()))
    if types.is_time(kind):
        return text
    return stored_as_text(text, may_hold_amounts and not types.is_dictionary(kind))


def stored_as_text(text: Text, may_hold_amounts: bool) -> Text:
    """Digits that were stored as text are meant as text, as a postcode is."""
    if may_hold_amounts and not all(word.isdigit() for word in text.words.tolist() if word):
        return text
    return text._replace(may_be=("date",))


def _without_extension(array: Any, field: pa.Field) -> pa.Array:
    """Turn periods and UUIDs into dates and words."""
    array.validate(full=True)
    about = field.metadata or {}  # It names an extension that Arrow has not loaded.
    name, details = about.get(b"ARROW:extension:name"), about.get(b"ARROW:extension:metadata")
    if isinstance(array.type, pa.UuidType):
        return pa.array([uuid and str(uuid) for uuid in array.to_pylist()], pa.string())
    if isinstance(array, pa.ExtensionArray):
        name = array.type.extension_name.encode()
        details = array.type.__arrow_ext_serialize__() if name == _PERIOD else None
        array = array.storage
    if name == _PERIOD:
        ordinals = array.fill_null(pd.NaT.value).to_numpy()
        periods = pd.PeriodIndex.from_ordinals(ordinals, freq=json.loads(details or "")["freq"])
        return pa.array(periods.to_timestamp())
    return array


def _numbers(array: pa.Array) -> Numbers | None:
    kind, types = array.type, pa.types
    if types.is_floating(kind):
        values = as_decimals(array.to_numpy(zero_copy_only=False))
    elif types.is_decimal(kind):  # By way of text, since Arrow's cast may miss the nearest float.
        values = array.cast(pa.string()).cast(pa.float64()).to_numpy(zero_copy_only=False)
    elif types.is_integer(kind):
        values = array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        if (np.abs(values) >= MOST_EXACT).any():
            return None
    else:
        return None
    return Numbers(values, len(values))


def _strings(array: pa.Array) -> pa.Array:
    """Spell each value. A null is blank, and a list or an object is JSON."""
    if pa.types.is_nested(array.type):
        cells = (
            "" if cell is None else json.dumps(cell, default=str) for cell in array.to_pylist()
        )
        return pa.array(cells, pa.large_string())
    if pa.types.is_string(array.type) or pa.types.is_large_string(array.type):
        return array.fill_null("")
    encoded = array.dictionary_encode()
    words = pa.array(map(spell, encoded.dictionary.to_pylist()), pa.large_string())
    return words.take(encoded.indices).fill_null("")


def _order(answers: Sequence[object]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (tidy(spell(answer)) for answer in answers))))
