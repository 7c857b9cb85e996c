"""Finding a table's labels, and reading them as 0, 1 and unknown."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.formats.raw_table import Cells, Numbers, RawTable, Text, as_text, fold
from mlcore.data.items import is_bracketed, spelt_lists
from mlcore.data.reading import cell_parsing
from mlcore.data.reading.cell_parsing import GAP_WORDS, spelt_number
from mlcore.support.errors import DataError
from mlcore.support.limits import check_counts, check_size
from mlcore.support.messages import Notices, counted, named, quoted

Choice = Sequence[str] | str | int
"""Names of label columns, the name of a listing column, or the first N (the last, if negative)."""

OFF, ON, UNKNOWN, _BLANK, _MINUS, _OTHER = range(6)
_STATES = {
    **dict.fromkeys(GAP_WORDS - {"-", "none"}, UNKNOWN),
    **dict.fromkeys(["true", "yes", "y", "t", "x", "✓", "✔"], ON),
    **dict.fromkeys(["false", "no", "n", "f"], OFF),
    "": _BLANK,
}
_NUMBER_STATES = {0.0: OFF, 1.0: ON, -1.0: _MINUS}
_SAMPLE = 500
_FEW = 20


class Labels(NamedTuple):
    names: list[str]
    states: NDArray[np.uint8]
    """Labels by rows: OFF, ON or UNKNOWN."""
    columns: list[str]
    listing: str | None = None

    def frame(self) -> pd.DataFrame:
        values: NDArray[Any] = self.states
        if values.max(initial=OFF) == UNKNOWN:
            values = np.array([0, 1, np.nan], np.float32)[values]
        return pd.DataFrame(values.T, columns=self.names, copy=False)


def label_columns(table: RawTable, choice: Choice, asker: str = "") -> list[str]:
    if isinstance(choice, int | np.integer):
        names = list(table.columns)
        if not 0 < abs(choice) < len(names):
            raise DataError(
                f"{table.name} has {counted(len(names), 'column')}, so {choice}{asker} cannot be "
                "the number of labels. Give N for the first N columns, or -N for the last."
            )
        return names[:choice] if choice > 0 else names[choice:]
    chosen = [choice] if isinstance(choice, str) else choice
    if not len(chosen):
        raise DataError(f"{table.name} has no labels. Choose at least one label column.")
    return list(dict.fromkeys(table.find(str(name), asker) for name in chosen))


def read_labels(table: RawTable, columns: list[str], *, may_list: bool = False) -> Labels:
    """Read a label from each column, or all of them from a lone column that lists them."""
    if len(columns) == 1:
        cells = table.columns[columns[0]]
        if not is_on_off(cells) and (may_list or _is_listing(cells)):
            return read_listing(table, columns[0])
    return Labels(columns, read_states(table, columns), columns)


def read_states(table: RawTable, columns: Sequence[str]) -> NDArray[np.uint8]:
    check_counts(table.name, labels=len(columns))
    check_size(table.name, len(columns) * len(table))
    matrix = np.zeros((len(columns), len(table)), np.uint8)
    empty, ticked = [], False
    for name, states in zip(columns, matrix, strict=True):
        states[:] = _states(table.columns[name])
        if states.max() <= UNKNOWN:
            continue
        has = np.bincount(states, minlength=_OTHER + 1) > 0
        if has[_OTHER] or (has[_MINUS] and has[OFF]):
            raise _not_a_label(table, name, states)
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


def read_listing(table: RawTable, column: str) -> Labels:
    text = as_text(table.columns[column])
    lists = spelt_lists(text.words.tolist())
    names = sorted(set().union(*lists))
    if not names:
        raise DataError(f"{table.name}: {quoted(column)} lists no labels. Choose another column.")
    check_counts(f"{table.name}, column {quoted(column)}", labels=len(names))
    check_size(table.name, len(names) * len(table))
    places = {name: place for place, name in enumerate(names)}
    states = np.zeros((len(names), len(lists) + 1), np.uint8)
    states[:, -1] = UNKNOWN
    for code, items in enumerate(lists):
        states[[places[item] for item in items], code] = ON
    return Labels(names, states.take(text.codes, axis=1), [], column)


def guess_labels(table: RawTable, columns: list[str], notices: Notices) -> Labels:
    """Take a run of on/off columns at either end of `columns`, or one column of lists."""
    runs = [_run(table, columns), _run(table, columns[::-1])[::-1]]
    if runs[0] and runs[0] == runs[1]:
        raise DataError(
            f"{table.name}: every column is on/off, so any could be a label: {named(runs[0])}. "
            "Choose the labels by name, or as the first or last N columns."
        )
    listings = [[name] for name in columns if _is_listing(table.columns[name])]
    candidates = [run for run in runs if len(run) > 1] + listings or [run for run in runs if run]
    if not candidates:
        inner = [name for name in columns if _run(table, [name])]
        hint = f"These are on/off: {named(inner)}" if inner else f"It has {named(columns, 12)}"
        raise DataError(
            f"{table.name}: the labels could not be found at either end of the table. Choose the "
            f"label columns, or the one column that lists them. {hint}."
        )
    if len(candidates) > 1:
        options = "; or ".join(named(candidate) for candidate in candidates[:6])
        raise DataError(f"{table.name}: the labels could be {options}. Choose which they are.")
    (chosen,) = candidates
    if others := _spelt_otherwise(table, chosen if chosen == runs[0] else chosen[::-1]):
        chosen = [name for name in chosen if name not in others]
        notices.say(
            f"Taken for features, since they write on and off unlike the labels: {named(others)}."
        )
    labels = read_labels(table, chosen)
    origin = f"what {quoted(labels.listing)} lists" if labels.listing else "the on/off columns"
    notices.say(
        f"The labels were taken to be {origin}: {named(labels.names)}. "
        "If that is wrong, choose them yourself."
    )
    return labels


def find_listing(table: RawTable, columns: Iterable[str], labels: Sequence[str]) -> str | None:
    """The column, if any, that mostly lists these labels."""
    known, shares = set(labels), {}
    for name in columns:
        if isinstance(text := table.columns[name], Text) and not is_on_off(text):
            items = [i for found in spelt_lists(text.words[:_SAMPLE].tolist()) for i in found]
            numbers = all(map(str.isdigit, text.words[:_SAMPLE].tolist()))
            if items and not numbers:
                shares[name] = sum(item in known for item in items) / len(items)
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best is not None and shares[best] >= 0.5 else None


def _states(cells: Cells) -> NDArray[Any]:
    if isinstance(cells, Numbers):
        rows, values = cells.stored()
        if (values == 1).all():
            states = np.zeros(cells.length, np.uint8)
            states[rows] = ON
            return states
    text = as_text(cells)
    return np.array([*map(_state, text.words.tolist()), UNKNOWN], np.uint8)[text.codes]


def _state(word: str) -> int:
    if (state := _STATES.get(fold(word))) is not None:
        return state
    value, unit = spelt_number(word, "," if word.endswith((",0", ",00")) else ".")
    return _OTHER if unit else _NUMBER_STATES.get(value, _OTHER)


def _not_a_label(table: RawTable, name: str, states: NDArray[np.uint8]) -> DataError:
    row = int(states.argmax())
    word = quoted(as_text(table.columns[name]).word(row))
    if states[row] == _MINUS:
        advice = "but it is 0 in other rows. Write off in one way, and ? for unknown."
    else:
        advice = (
            "but multi-label data has only on and off: 1/0, true/false, yes/no or x and blank. "
            "Correct the cell, or choose other label columns."
        )
    return DataError(f"{table.where(row)}: the label {quoted(name)} is {word}, {advice}")


def is_on_off(cells: Cells) -> bool:
    """One stray word is allowed, so that reading names it and the label is not passed over."""
    text = as_text(cells)
    if len(text.words) > _SAMPLE:
        return False
    states = np.array([_state(word) for word in text.words.tolist()])
    if (strays := states == _OTHER).any():
        counts = text.counts()
        marked = counts[states <= ON].sum()
        return bool(counts[strays].sum() == 1 < marked and not _is_number(text.words[strays][0]))
    return not (OFF in states and _MINUS in states)


def _run(table: RawTable, columns: list[str]) -> list[str]:
    """The leading on/off columns. An empty one is a label only among labels that have blanks."""
    run = takewhile(lambda name: is_on_off(table.columns[name]), columns)
    words = {name: as_text(table.columns[name]).words for name in run}
    filled = [name for name in words if words[name].any()]
    return list(words) if any("" in words[name].tolist() for name in filled) else filled


def _spelt_otherwise(table: RawTable, run: list[str]) -> list[str]:
    """Return the inner columns of a run, if none writes "on" as its outer two or more do."""
    if len(run) < 3:
        return []
    ways = [
        {fold(word) if fold(word) in _STATES else "1" for word in words if _state(word) == ON}
        for words in (as_text(table.columns[name]).words.tolist() for name in run)
    ]
    usual = next(filter(None, ways), set())
    n_alike = sum(1 for _ in takewhile(usual.issuperset, ways))
    is_apart = n_alike > 1 and not any(usual & own for own in ways[n_alike:])
    return run[n_alike:] if is_apart else []


def _is_listing(cells: Cells) -> bool:
    """Lists differ in length and share their items, unlike `1,5`, `Paris, France` and prose."""
    if not isinstance(cells, Text):
        return False
    words = [word for word in cells.words[:_SAMPLE].tolist() if word.lower() not in GAP_WORDS]
    if words and all(word.startswith("[") and is_bracketed(word) for word in words):
        return True
    marked = [word for word in words if ";" in word or "|" in word or "," in word]
    if all(cell_parsing.looks_like_date(w) or _is_number(w) for w in marked):
        return False
    lists = spelt_lists(words)
    uses = Counter(item for items in lists for item in items)
    shared = 2 * sum(count for count in uses.values() if count > 1) >= uses.total()
    brief = sum(item.count(" ") for item in uses) <= 3 * len(uses)
    if any(";" in word or "|" in word for word in marked):
        return brief and (shared or len(words) < _FEW)
    return brief and shared and len({len(items) for items in lists}) > 1


def _is_number(word: str) -> bool:
    return not all(np.isnan(spelt_number(word, mark)[0]) for mark in ".,")
