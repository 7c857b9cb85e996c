"""Guessing which columns hold the labels."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import dropwhile, takewhile

from mlcore.data.formats.raw_table import Cells, RawTable, Text, by_value, n_filled
from mlcore.data.items import is_bracketed
from mlcore.data.listings import spelt_lists
from mlcore.data.reading.cell_parsing import GAP_WORDS, is_number, looks_like_date
from mlcore.data.reading.column_kinds import Converter, kind_of, leniently
from mlcore.data.reading.on_off import is_on_off, ticks
from mlcore.data.reading.screening import is_stray, memorises
from mlcore.support.errors import DataError
from mlcore.support.messages import Notices, named

_SAMPLE = 500
_FEW = 20
_ENOUGH_TO_VARY = 5
_LABEL_NAME = re.compile(r"labels?|tags?|class(?:es)?|targets?|outcome", re.IGNORECASE)
_NOTE_NAME = re.compile(r"\b(?:note|comment|remark)s?$", re.IGNORECASE)


def guess_label_columns(
    table: RawTable, names: list[str], values: Mapping[str, str], notices: Notices
) -> list[str]:
    """Take a run of on/off columns at either end, or one column that lists or names labels."""
    inner, has_text = _between_the_margins(table, names, values)
    runs = [_run(table, inner, values), _run(table, inner[::-1], values)[::-1]]
    if runs[0] and runs[0] == runs[1]:
        if not has_text:
            raise DataError(
                f"{table.name}: every column is on/off, so any could be a label: "
                f"{named(runs[0])}. Choose the label columns."
            )
        runs[0] = []
    several = [run for run in runs if len(run) > 1]
    listings = [[name] for name in names if _is_listing(table.columns[name])]
    called = [[name] for name in names if _LABEL_NAME.fullmatch(name)]
    candidates = (
        (several and several + listings)
        or [own for own in listings if own in called]
        or listings
        or called
        or [run for run in runs if run]
    )
    if not candidates:
        marks = [name for name in names if _run(table, [name], values)]
        hint = f"These are on/off: {named(marks)}" if marks else f"It has {named(names, 12)}"
        raise DataError(
            f"{table.name}: the labels could not be found at either end of the table. Choose the "
            f"label columns, or one column that holds tags, classes or grades. {hint}."
        )
    if len(candidates) > 1:
        options = "; or ".join(named(candidate) for candidate in candidates[:6])
        raise DataError(f"{table.name}: the labels could be {options}. Choose the label columns.")
    (chosen,) = candidates
    if others := _spelt_otherwise(table, chosen if chosen == runs[0] else chosen[::-1], values):
        notices.say(
            f"Taken for features, since they write on and off unlike the labels: {named(others)}."
        )
    return [name for name in chosen if name not in others]


def _between_the_margins(
    table: RawTable, names: list[str], values: Mapping[str, str]
) -> tuple[list[str], bool]:
    """Pass over ids at both ends, and notes at the last. Also say whether a text was among them."""
    converter, texts = Converter(table, [], Notices()), []

    def is_margin(name: str, may_be_note: bool) -> bool:
        raw = table.columns[name]
        cells = leniently(converter, name, None)
        if kind_of(cells) == "text":
            texts.append(name)
            return may_be_note
        if memorises(table, name, cells):
            return True
        if not may_be_note or _is_listing(raw):
            return False
        if is_on_off(name, raw, values):  # A lone remark looks like a survey's option.
            is_remark = ticks(name, raw, values) == {"its text"}
            before = (ticks(n, table.columns[n], values) for n in names[: names.index(name)][::-1])
            if _NOTE_NAME.search(name) and len(by_value(raw).words) == 1:
                return True
            return is_remark and next(filter(None, before), None) != {"its text"}
        return bool(2 * n_filled(raw) < len(table) or _NOTE_NAME.search(name))

    names = [name for name in names if not is_stray(table, name)]
    inner = names[1:] if len(names) > 1 and is_margin(names[0], False) else names
    texts.clear()
    inner = list(dropwhile(lambda name: is_margin(name, True), inner[::-1]))[::-1]
    return inner, bool(texts)


def _run(table: RawTable, columns: list[str], values: Mapping[str, str]) -> list[str]:
    """The leading on/off columns. An empty one is a label only among labels that have blanks."""
    run = takewhile(lambda name: is_on_off(name, table.columns[name], values), columns)
    words = {name: by_value(table.columns[name]).words for name in run}
    if len(table) >= _ENOUGH_TO_VARY and all(len(own) < 2 for own in words.values()):
        return []
    filled = [name for name in words if words[name].any()]
    return list(words) if any("" in words[name].tolist() for name in filled) else filled


def _spelt_otherwise(table: RawTable, run: list[str], values: Mapping[str, str]) -> list[str]:
    """Return the inner columns of a run, if none writes "on" as its outer two or more do."""
    if len(run) < 3:
        return []
    ways = [ticks(name, table.columns[name], values) for name in run]
    usual = next(filter(None, ways), set())
    n_alike = sum(1 for _ in takewhile(usual.issuperset, ways))
    is_apart = n_alike > 1 and not any(usual & own for own in ways[n_alike:])
    return run[n_alike:] if is_apart else []


def _is_listing(cells: Cells) -> bool:
    """Lists differ in length and share their items, unlike `1,5`, `Paris, France` and prose."""
    if not isinstance(cells, Text):
        return False
    words = [word for word in cells.words[:_SAMPLE].tolist() if word.lower() not in GAP_WORDS]
    if words and all(word[0] in "[<" and is_bracketed(word) for word in words):
        return True
    marked = [word for word in words if ";" in word or "|" in word or "," in word]
    if all(looks_like_date(word) or is_number(word) for word in marked):
        return False
    lists = spelt_lists(words)
    uses = Counter(item for items in lists for item in items)
    shared = 2 * sum(count for count in uses.values() if count > 1) >= uses.total()
    brief = sum(item.count(" ") for item in uses) <= 3 * len(uses)
    if any(";" in word or "|" in word for word in marked):
        return brief and (shared or len(words) < _FEW)
    return brief and shared and len({len(items) for items in lists}) > 1
