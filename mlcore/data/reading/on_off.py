"""Columns that each hold one label: which of their cells are on, off and unknown."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlcore.data.formats.raw_table import Cells, Numbers, RawTable, as_text, by_value, fold, spell
from mlcore.data.reading.cell_parsing import GAP_WORDS, is_number, spelt_number
from mlcore.data.reading.labels import MEANINGS, OFF, ON, UNKNOWN
from mlcore.support.errors import DataError
from mlcore.support.messages import Notices, quoted

_BLANK, _MINUS, _OTHER = range(3, 6)
_STATES = {
    **dict.fromkeys(GAP_WORDS - {"-", "none"}, UNKNOWN),
    **dict.fromkeys(["true", "yes", "y", "t", "x", "✓", "✔", "checked", "selected", "1"], ON),
    **dict.fromkeys(["false", "no", "n", "f", "unchecked", "not selected", "0"], OFF),
    "": _BLANK,
    "-1": _MINUS,
}
_MOST_WORDS, _SAMPLE = 500, 10_000
_MANY_ROWS = 20


def value_key(word: str) -> str:
    """What the spellings of one value share, such as Yes and YES, or -1 and -1.0."""
    value, unit = spelt_number(word, "," if word.endswith((",0", ",00")) else ".")
    return fold(word) if unit or np.isnan(value) else spell(value)


def state_of(word: str) -> int | None:
    """What a word means in a column of yes and no, if anything."""
    state = _STATES.get(value_key(word))
    return OFF if state in (_BLANK, _MINUS) else state


def meanings(label_values: Mapping[str, str]) -> dict[str, int]:
    return {value_key(value): MEANINGS[meaning] for value, meaning in label_values.items()}


def read_states(
    table: RawTable,
    columns: Sequence[str],
    label_values: Mapping[str, str],
    lenient: Notices | None = None,
) -> NDArray[np.uint8]:
    """A cell that cannot be read is an error, or else is unknown and remarked on in `lenient`."""
    given = meanings(label_values)
    matrix = np.zeros((len(columns), len(table)), np.uint8)
    empty, ticked = [], False
    for name, states in zip(columns, matrix, strict=True):
        states[:] = _states(name, table.columns[name], given)
        if states.max() <= UNKNOWN:
            continue
        has = np.bincount(states, minlength=_OTHER + 1) > 0
        if has[_OTHER] or (has[_MINUS] and has[OFF]):
            row = int(states.argmax())
            word = quoted(as_text(table.columns[name]).word(row))
            if lenient is None:
                raise _not_a_label(table.where(row), name, word, states[row])
            lenient.add("Labels that cannot be read were ignored", f"{word} in {quoted(name)}")
            states[states >= (_MINUS if has[OFF] else _OTHER)] = UNKNOWN
        if has[_BLANK] and has.sum() == 1:
            empty.append(states)
        # Where only the rows that have a label are marked, a blank means off.
        blank_is_off = has[_BLANK] and has[ON] and not (has[OFF] or has[_MINUS])
        ticked |= blank_is_off
        states[states == _MINUS] = OFF
        states[states == _BLANK] = OFF if blank_is_off else UNKNOWN
    for states in empty:
        states[:] = OFF if ticked else UNKNOWN
    return matrix


def is_on_off(name: str, cells: Cells, label_values: Mapping[str, str]) -> bool:
    """One stray cell is allowed, so that reading names it and the label is not passed over."""
    if isinstance(cells, Numbers) and len(np.unique(cells.values[:_SAMPLE])) > _MOST_WORDS:
        return False
    if len((text := by_value(cells)).words) > _MOST_WORDS:
        return False
    states = _word_states(name, text.words.tolist(), meanings(label_values))
    if (strays := states == _OTHER).any():
        counts, stray = text.counts(), value_key(text.words[strays][0])
        marked = counts[states <= ON].sum()
        may_count = is_number(stray) and (stray == "2" or marked < _MANY_ROWS)
        return bool(counts[strays].sum() == 1 < marked and not may_count)
    return not (OFF in states and _MINUS in states)


def ticks(name: str, cells: Cells, label_values: Mapping[str, str]) -> set[str]:
    """Return how a column writes "on". All options' texts count as one way."""
    words = by_value(cells).words.tolist()
    states = _word_states(name, words, meanings(label_values))
    keys = {value_key(word) for word, state in zip(words, states, strict=True) if state == ON}
    return {key if _STATES.get(key) == ON else "its text" for key in keys}


def _states(name: str, cells: Cells, given: Mapping[str, int]) -> NDArray[Any]:
    if isinstance(cells, Numbers) and not given:
        if cells.rows is None and ((is_on := cells.values == 1) | (cells.values == 0)).all():
            return is_on
        rows, values = cells.stored()
        if (values == 1).all():
            states = np.zeros(cells.length, np.uint8)
            states[rows] = ON
            return states
    text = by_value(cells)
    states = _word_states(name, text.words.tolist(), given)
    return np.append(states, np.uint8(given.get("?", UNKNOWN)))[text.codes]


def _word_states(name: str, words: list[str], given: Mapping[str, int]) -> NDArray[np.uint8]:
    keys = [value_key(word) for word in words]
    states = [given.get(key, _STATES.get(key, _OTHER)) for key in keys]
    # A survey's export writes an option's text where it was ticked, and leaves the rest blank.
    if len(filled := set(keys) - {"", *given}) == 1:
        (option,) = filled
        is_named = option not in ("0", "-1") and f" {fold(name)}".endswith(f" {option}")
        if is_named or ("" in keys and option not in _STATES):
            states = [ON if key == option else own for key, own in zip(keys, states, strict=True)]
    return np.array(states, np.uint8)


def _not_a_label(where: str, name: str, word: str, state: int) -> DataError:
    cause = "it is 0 in other rows" if state == _MINUS else "multi-label data has only on and off"
    return DataError(
        f"{where}: the label {quoted(name)} is {word}, but {cause}. Say in the label values "
        "whether that means on, off or unknown, or choose other label columns."
    )
