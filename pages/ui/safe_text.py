"""Showing users' text as text: in Markdown, in charts and in messages."""

import html
import re
from collections.abc import Iterable, Sequence

import streamlit as st

from mlcore.data.notices import is_routine
from mlcore.data.words import matches

# In characters. A longer text is shown only in part: so much on each side of each marked term.
_LONGEST_WHOLE = 400
_CONTEXT = 80
_MOST_MARKS = 20
# In characters. Beside names of this width, a chart still has half of a phone's screen.
TICK_WIDTH = 22
SOFT_BREAK = "\u200b<br>"
"""Ends a line of a wrapped name. The unseen space marks it as no part of the name."""

# A word, with the separators after it. A very long one is taken in pieces, which end at an
# underscore if they can. With 19 characters, a piece fits on a line between two ellipses.
_LETTER, _SEPARATOR = r"[^\s:,;/]", r"[\s:,;/]"
_WORD = re.compile(
    rf"{_LETTER}{{1,19}}(?:{_SEPARATOR}{{1,3}}|\Z)|{_LETTER}{{1,18}}_|{_LETTER}{{1,19}}|{_SEPARATOR}"
)
_TAG = re.compile(r"</?[a-z][^<>]*>")

_BAD, _WARNING, _GOOD, _NEUTRAL = "#D55E00", "#E69F00", "#009E73", "#8C8C8C"


def literal(text: object) -> str:
    """Wrap users' text in a code span, the one place where Markdown leaves it alone."""
    flat = " ".join(str(text).splitlines())
    most_backticks = max(map(len, re.findall("`+", flat)), default=0)
    fence = "`" * (most_backticks + 1)
    return f"{fence} {flat} {fence}"


def chart_text(text: object) -> str:
    """Escape users' text for plotly. Axes that show it also need `type="category"`."""
    return html.escape(str(text), quote=False)


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def tick_text(name: object, width: int = TICK_WIDTH) -> str:
    """Escape a name for an axis or a legend, and wrap it. `live_chart.show` shortens it to fit."""
    return SOFT_BREAK.join(map(chart_text, wrapped(str(name), width)))


def plain_text(text: object) -> str:
    """Return a chart's text without its markup. This undoes `chart_text` and `tick_text`."""
    one_line = str(text).replace(SOFT_BREAK, "").replace("<br>", " ")
    return html.unescape(_TAG.sub("", one_line))


def words(name: str) -> list[str]:
    """Split a name where a line may end. The parts add up to the name."""
    return _WORD.findall(name)


def wrapped(name: str, width: int) -> list[str]:
    """Split a name into lines of at most `width` characters, which add up to the name."""
    lines = [""]
    for word in words(name):
        if lines[-1] and len((lines[-1] + word).rstrip()) > width:
            lines.append("")
        lines[-1] += word
    return lines


def marked(text: str, terms: Iterable[str]) -> str:
    """Return a text as HTML with the terms marked. Of a long one, keep only what is near them."""
    spans = matches(text, terms)[:_MOST_MARKS]
    if not spans:
        return html.escape(shortened(text, _LONGEST_WHOLE))
    context = _CONTEXT if len(text) > _LONGEST_WHOLE else len(text)
    parts = []
    last_stop = 0
    for start, stop in spans:
        between = text[last_stop:start]
        if len(between) > 2 * context:
            after_last_mark = between[:context] if last_stop else ""
            between = f"{after_last_mark} … {between[-context:]}"
        parts.append(html.escape(between))
        parts.append(f'<mark class="match">{html.escape(text[start:stop])}</mark>')
        last_stop = stop
    parts.append(html.escape(shortened(text[last_stop:], context + 1)))
    return "".join(parts)


def show_caption(sentences: Sequence[str]) -> None:
    """Show sentences that may hold users' text as a caption does, each on its own line."""
    lines = "".join(f"<div>{html.escape(sentence)}</div>" for sentence in sentences)
    st.html(
        f'<div style="font-size: 0.875rem; opacity: 0.8; overflow-wrap: anywhere">{lines}</div>'
    )


def show_error(message: object) -> None:
    """Show a message that may hold users' text, as plain text."""
    _callout([str(message)], "alert", _BAD)


def show_notices(notices: Sequence[str]) -> None:
    """Show sentences that may hold users' text, as plain text. An empty list shows nothing."""
    if notices:
        _callout(notices, "status", _WARNING)


def show_dangers(notices: Sequence[str]) -> None:
    """Show those of a reading's notices that may make the rules wrong."""
    if dangers := [notice for notice in notices if not is_routine(notice)]:
        _callout(dangers, "status", _WARNING, "Check this")


def show_facts(notices: Sequence[str]) -> None:
    """Show a reading's other notices, quietly, so that they do not drown the dangers."""
    if facts := list(filter(is_routine, notices)):
        _callout(facts, "status", _NEUTRAL)


def show_answer(sentence: str, is_good: bool | None) -> None:
    """Show a page's answer, which may hold users' text. None is neither good nor bad."""
    _callout([sentence], "status", {True: _GOOD, False: _BAD, None: _NEUTRAL}[is_good])


def _callout(sentences: Sequence[str], role: str, colour: str, title: str = "") -> None:
    # Streamlit's own alerts render Markdown. The tints suit both themes.
    lines = "".join(f"<div>{html.escape(sentence)}</div>" for sentence in sentences)
    if title:
        lines = f"<strong>{title}</strong>{lines}"
    st.html(
        f'<div role="{role}" style="background: {colour}22; border-left: 4px solid {colour}; '
        "border-radius: 0.4rem; padding: 0.5rem 0.8rem; display: grid; gap: 0.3rem; "
        f'font-size: 0.9rem; white-space: pre-wrap; overflow-wrap: anywhere">{lines}</div>'
    )
