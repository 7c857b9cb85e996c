"""Fitting long names into a chart, without cutting them where they differ.

A chart is built with whole names, from `safe_text.tick_text`. They are shortened only here, where
all the names of an axis or a legend can be seen together.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

from pages.ui import safe_text

# A line of a chart's text takes about this many pixels.
LINE_HEIGHT = 16
# On screen, a name with more lines would crowd out the chart.
MOST_LINES = 2
# In characters. A saved picture has whole names, and this fits a survey's question on two lines.
SAVED_WIDTH = 48
# Side by side there is room to wrap only so many names. More are slanted, and get one line each.
_MOST_SIDE_BY_SIDE = 5
# So many words in a row are a shared phrase. Fewer, such as "of the", are shared by chance.
_PHRASE_WORDS = 3

NameWords = tuple[str, ...]


def caption(*sentences: str) -> str:
    """Return what a saved picture says above a chart. The sentences may hold users' text."""
    return "<br>".join(safe_text.tick_text(text, 2 * SAVED_WIDTH) for text in sentences if text)


def fitted(chart: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of a chart, in which the long names of its axes and traces are shortened.

    An axis or a trace that is changed gains `when_saved`: what to put back in a saved picture.
    """
    layout = dict(chart["layout"])
    for key, axis in chart["layout"].items():
        if re.fullmatch(r"[xy]axis\d*", key) and _has_long(axis.get("ticktext", ())):
            layout[key] = _fitted_axis(key, axis, layout)
    return {"data": _fitted_traces(list(chart["data"])), "layout": layout}


def _fitted_axis(key: str, axis: dict[str, Any], layout: dict[str, Any]) -> dict[str, Any]:
    names = axis["ticktext"]
    saved_width = SAVED_WIDTH // 2 if _is_side_by_side(key, axis) else SAVED_WIDTH
    return axis | {
        "ticktext": _for_screen(names, _lines_for_ticks(key, axis, layout)),
        "when_saved": {"ticktext": _rewrapped(names, saved_width)},
    }


def _fitted_traces(traces: list[dict[str, Any]]) -> list[dict[str, Any]]:
    names = [trace.get("name", "") for trace in traces]
    if not _has_long(names):
        return traces
    on_screen = _for_screen(names, MOST_LINES)
    when_saved = _rewrapped(names, SAVED_WIDTH)
    return [
        trace | {"name": short, "when_saved": {"name": whole}} if short else trace
        for trace, short, whole in zip(traces, on_screen, when_saved, strict=True)
    ]


@lru_cache(maxsize=256)  # A live chart has the same names at each tick.
def shortened_apart(names: tuple[str, ...], width: int, n_lines: int) -> tuple[str, ...]:
    """Shorten plain names to `n_lines` lines of `width` characters. Distinct names stay distinct.

    What a name shares with the others goes first. If that is not enough, names are numbered.
    """
    words_of = {name: tuple(safe_text.words(name)) for name in names}
    shared = _PhraseCounts(list(words_of.values()))
    short = {}
    for name, words in words_of.items():
        if _fits(name, width, n_lines):
            short[name] = name
        else:
            short[name] = _as_many_as_fit(words, shared.most_telling_first(words), width, n_lines)
    if len(set(short.values())) < len(short):
        short = {name: f"({number}) {text}" for number, (name, text) in enumerate(short.items(), 1)}
    return tuple(short[name] for name in names)


def _has_long(names: Sequence[Any]) -> bool:
    return any(safe_text.SOFT_BREAK in name or len(name) > SAVED_WIDTH for name in map(str, names))


def _is_side_by_side(key: str, axis: dict[str, Any]) -> bool:
    return key.startswith("x") and len(axis["ticktext"]) <= _MOST_SIDE_BY_SIDE


def _lines_for_ticks(key: str, axis: dict[str, Any], layout: dict[str, Any]) -> int:
    if key.startswith("x"):
        return MOST_LINES if _is_side_by_side(key, axis) else 1
    bottom, top = axis.get("domain", (0, 1))
    height = (layout["height"] - layout["margin"]["t"] - layout["margin"]["b"]) * (top - bottom)
    return MOST_LINES if height / len(axis["ticktext"]) >= MOST_LINES * LINE_HEIGHT else 1


def _for_screen(names: Sequence[str], n_lines: int) -> list[str]:
    """Shorten wrapped names to so many lines, each as wide as their widest is now."""
    lines = (line for name in names for line in name.split(safe_text.SOFT_BREAK))
    width = max(safe_text.TICK_WIDTH, *(len(safe_text.plain_text(line).rstrip()) for line in lines))
    short = shortened_apart(tuple(map(safe_text.plain_text, names)), width, n_lines)
    return [safe_text.tick_text(name, width) for name in short]


def _rewrapped(names: Sequence[str], width: int) -> list[str]:
    return [safe_text.tick_text(safe_text.plain_text(name), width) for name in names]


class _PhraseCounts:
    """Counts how many names have each beginning, and each phrase."""

    def __init__(self, names: list[NameWords]) -> None:
        self.beginnings = Counter(words[:end] for words in names for end in range(len(words) + 1))
        self.phrases = Counter(phrase for words in names for phrase in set(_phrases(words)))

    def most_telling_first(self, words: NameWords) -> list[int]:
        """Order the places of a name's words by how well they tell it from the other names.

        First come the forks, at which it parts from another name. Then come the words that are in
        no shared phrase, and then the rest. The beginning that all names share is left out.
        """
        n_alike = [self.beginnings[words[:end]] for end in range(len(words) + 1)]
        forks = [place for place in range(len(words)) if n_alike[place + 1] < n_alike[place]]
        if n_alike[-1] > 1:  # Another name goes on where this one ends.
            forks.append(len(words) - 1)
        first_fork, last_fork = min(forks, default=0), max(forks, default=0)
        shared = set(range(last_fork))
        for start, phrase in enumerate(_phrases(words)):
            if self.phrases[phrase] > 1:
                shared.update(range(start, start + _PHRASE_WORDS))

        def rank(place: int) -> tuple[bool, bool, bool]:
            return place not in forks, place in shared, place < last_fork

        return sorted(range(first_fork, len(words)), key=rank)


def _phrases(words: NameWords) -> list[NameWords]:
    starts = range(len(words) - _PHRASE_WORDS + 1)
    return [words[start : start + _PHRASE_WORDS] for start in starts]


def _fits(text: str, width: int, n_lines: int) -> bool:
    return len(safe_text.wrapped(text, width)) <= n_lines


def _as_many_as_fit(words: NameWords, order: list[int], width: int, n_lines: int) -> str:
    """Keep words in the given order of their places, until one does not fit."""
    n_kept = 1
    while n_kept < len(order) and _fits(_only(words, order[: n_kept + 1]), width, n_lines):
        n_kept += 1
    return _only(words, order[:n_kept])


def _only(words: NameWords, kept: list[int]) -> str:
    """Join the words at some places, with an ellipsis for each stretch that is left out."""
    text = ""
    for is_kept, places in groupby(range(len(words)), key=set(kept).__contains__):
        if is_kept:
            text += "".join(words[place] for place in places)
        else:
            text = text.rstrip() + "… "
    return text.rstrip()
