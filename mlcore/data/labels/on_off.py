"""Columns that each hold one label: which of their cells are on, off and unknown."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlcore.data.cells import Cells, Numbers, as_text
from mlcore.data.kinds.gaps import GAP_WORDS, value_key
from mlcore.data.kinds.numbers import is_number
from mlcore.data.labels.states import MEANINGS, OFF, ON, UNKNOWN
from mlcore.data.notices import Notices, Refusals
from mlcore.data.raw_table import RawTable
from mlcore.data.spelling import fold
from mlcore.support.errors import DataError
from mlcore.support.messages import in_full, quoted

_YES_AND_NO = {
    "English": ("yes y true t checked selected accept x ✓ ✔ 1", "no n false f unchecked reject 0"),
    "Arabic": ("نعم", "لا"),
    "Chinese": ("是", "否"),
    "Czech": ("ano", "ne"),
    "Dutch": ("ja waar", "nee onwaar"),
    "Finnish": ("kyllä", "ei"),
    "French": ("oui vrai", "non faux"),
    "German": ("ja wahr", "nein falsch"),
    "Greek": ("ναι", "όχι"),  # noqa: RUF001
    "Hindi": ("हाँ हां", "नहीं"),
    "Hungarian": ("igen", "nem"),
    "Indonesian": ("ya", "tidak"),
    "Italian": ("sì vero", "no falso"),
    "Japanese": ("はい", "いいえ"),
    "Korean": ("예 네", "아니요 아니오"),
    "Polish": ("tak prawda", "nie fałsz"),
    "Portuguese": ("sim verdadeiro", "não nao falso"),
    "Russian and Ukrainian": ("да так истина", "нет ні ложь"),
    "Scandinavian": ("ja", "nej nei"),
    "Spanish": ("sí si verdadero", "no falso"),
    "Turkish": ("evet", "hayır hayir"),  # noqa: RUF001
    "Vietnamese": ("có", "không"),
}
"""With the words that spreadsheets in some of these languages write for true and false."""

_BLANK, _MINUS, _OTHER = range(3, 6)
_STATES = {
    **dict.fromkeys(GAP_WORDS - {"-", "none"} | {"ignore"}, UNKNOWN),
    **{fold(word): ON for yes, _ in _YES_AND_NO.values() for word in yes.split()},
    **{fold(word): OFF for _, no in _YES_AND_NO.values() for word in no.split()},
    "not selected": OFF,
    "": _BLANK,
    "-1": _MINUS,
}
# However on and off are spelt, a column of them has fewer words. Others soon show more.
_MOST_WORDS, _FIRST_ROWS = 500, 10_000
# Among fewer rows of 0 and 1, a 3 is as likely a count as a slip.
_MANY_ROWS = 20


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
    """Return OFF, ON or UNKNOWN, in shape (n_columns, n_rows).

    A cell that cannot be read is an error, or else is unknown and remarked on in `lenient`.
    """
    given = meanings(label_values)
    matrix = np.zeros((len(columns), len(table)), np.uint8)
    empty, ticked, refusals = [], False, Refusals()
    for name, states in zip(columns, matrix, strict=True):
        states[:] = _states(name, table.columns[name], given)
        if states.max() <= UNKNOWN:
            continue
        has = np.bincount(states, minlength=_OTHER + 1) > 0
        if has[_OTHER] or (has[_MINUS] and has[OFF]):
            row = int(states.argmax())
            word = quoted(as_text(table.columns[name]).word(row))
            if lenient is None:
                refusals.add(_not_a_label(table, row, name, word, states[row]))
                continue
            topic, example = "Labels that cannot be read were ignored", f"{word} in {in_full(name)}"
            lenient.add(topic, example, column=name, line=table.line(row))
            states[states >= (_MINUS if has[OFF] else _OTHER)] = UNKNOWN
        if has[_BLANK] and has.sum() == 1:
            empty.append(states)
        # Where only the rows that have a label are marked, a blank means off.
        blank_is_off = has[_BLANK] and has[ON] and not (has[OFF] or has[_MINUS])
        ticked |= blank_is_off
        states[states == _MINUS] = OFF
        states[states == _BLANK] = OFF if blank_is_off else UNKNOWN
    refusals.raise_any()
    for states in empty:
        states[:] = OFF if ticked else UNKNOWN
    return matrix


def is_on_off(name: str, cells: Cells, label_values: Mapping[str, str]) -> bool:
    """One stray cell is allowed, so that reading names it and the label is not passed over."""
    if isinstance(cells, Numbers):
        if not label_values and ((cells.values == 0) | (cells.values == 1)).all():
            return True
        if len(np.unique(cells.values[:_FIRST_ROWS])) > _MOST_WORDS:
            return False
    if len((text := as_text(cells)).words) > _MOST_WORDS:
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
    words = as_text(cells).words.tolist()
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
    text = as_text(cells)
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
            states = [
                ON if key == option else state for key, state in zip(keys, states, strict=True)
            ]
    return np.array(states, np.uint8)


def _not_a_label(table: RawTable, row: int, name: str, word: str, state: int) -> DataError:
    cause = "it is 0 in other rows" if state == _MINUS else "multi-label data has only on and off"
    problem = (
        f"the label {in_full(name)} is {word}, but {cause}. Say in the label values whether that "
        "means on, off or unknown, or choose other label columns."
    )
    return table.refusal(row, name, problem, "label_values")
