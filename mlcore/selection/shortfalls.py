"""Saying which promises could not be kept, and why a label goes to no row."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mlcore.evolution.task import Task
from mlcore.rules.guidance.statements import Promise, PromiseMeasure
from mlcore.rules.guidance.text import where
from mlcore.rules.text.printing import name_text
from mlcore.selection.promises import DECIMALS, Outlook, best_offer
from mlcore.support.messages import counted, some

LEFT_TO_A_PERSON = "left to a person, since the precision that was asked for cannot be promised"
TOO_BROAD = "its rules would flag more rows than was asked for"
NO_GAIN = "giving it would cost more than it gains"
NO_ROOM = "max_conditions leaves no room for its rules"


class Taken(NamedTuple):
    """The offer that was taken for a label."""

    outlook: Outlook
    offer: int
    kept_lines: Mapping[PromiseMeasure, Sequence[int]]
    """The lines of the kept rules that are to blame if a measure falls short."""


class Explanation(NamedTuple):
    notices: tuple[str, ...]
    withheld: tuple[tuple[int, str], ...]
    """The labels that no row gets, each with the reason."""


class _Shortfall(NamedTuple):
    promise: Promise
    consequence: str
    """A clause that suits one label or many, so that they can share a notice."""
    kept_lines: Sequence[int] = ()
    figures: str = ""
    """A sentence for a notice that is about this label alone."""


def explain(task: Task, taken: Mapping[int, Taken]) -> Explanation:
    """The labels that fall short of one line in the same way have one notice together."""
    alike: dict[tuple[Promise, str], dict[str, _Shortfall]] = {}
    withheld = []
    for label, its_offer in taken.items():
        promises = task.guide.promises[label]
        reason = _why_withheld(its_offer)
        if reason == NO_GAIN:  # No notice gives this reason, so a more telling one may replace it.
            reason = task.unlearnable.get(label, NO_GAIN)
        if reason:
            withheld.append((label, reason))
        for shortfall in _shortfalls(its_offer, promises, reason):
            by_name = alike.setdefault((shortfall.promise, shortfall.consequence), {})
            by_name[name_text(task.guide.labels[label])] = shortfall
    in_order = sorted(alike, key=lambda key: key[0].line)
    return Explanation(tuple(_notice(alike[key]) for key in in_order), tuple(withheld))


def _why_withheld(taken: Taken) -> str | None:
    outlook = taken.outlook
    if outlook.flags[taken.offer] > 0:
        return None
    if outlook.flags[best_offer(outlook)] > 0:
        return NO_ROOM
    is_possible = outlook.flags > 0
    if not is_possible.any():  # Then `min_precision` bars even the rule that is always true.
        return LEFT_TO_A_PERSON if "precision" in outlook.shortfalls else NO_GAIN
    for measure, reason in (("flags", TOO_BROAD), ("precision", LEFT_TO_A_PERSON)):
        if measure in outlook.shortfalls:
            is_possible = is_possible & (outlook.shortfalls[measure] == 0)
            if not is_possible.any():
                return reason
    return NO_GAIN


def _shortfalls(
    taken: Taken, promises: Mapping[PromiseMeasure, Promise], why_withheld: str | None
) -> Iterator[_Shortfall]:
    outlook, offer, kept_lines = taken
    if why_withheld == LEFT_TO_A_PERSON:
        yield _Shortfall(
            promise=promises["precision"],
            consequence="left to a person, and given to no row",
            kept_lines=kept_lines.get("precision", ()),
            figures=_most_precise(outlook),
        )
    elif why_withheld == TOO_BROAD:
        narrowest = outlook.flags[outlook.flags > 0].min()
        yield _Shortfall(
            promise=promises["flags"],
            consequence="given to no row, since no rules are so narrow",
            kept_lines=kept_lines.get("flags", ()),
            figures=f"The narrowest would flag {narrowest:.1%} of rows.",
        )
    elif why_withheld == NO_ROOM:
        first = min(promises.values(), key=lambda promise: promise.line)
        yield _Shortfall(first, "given to no row, unless you raise max_conditions")
    else:
        figures = (
            f"Expect a precision of {_rounded_down(outlook.precision[offer])} with a recall of "
            f"{_rounded_down(outlook.recall[offer])}, on {outlook.flags[offer]:.1%} of new rows."
        )
        for measure, gaps in outlook.shortfalls.items():
            if gaps[offer]:
                others = " that the other lines allow" if gaps[offer] > gaps.min() else ""
                if not gaps[best_offer(outlook)]:
                    others = " that max_conditions allows"
                consequence = f"given by the nearest rules{others}"
                yield _Shortfall(
                    promises[measure], consequence, kept_lines.get(measure, ()), figures
                )


def _most_precise(outlook: Outlook) -> str:
    is_narrow_enough = outlook.shortfalls.get("flags", 0) == 0
    best = int(np.argmax(outlook.precision * is_narrow_enough))
    return (
        f"The most to expect is a precision of {_rounded_down(outlook.precision[best])}, "
        f"with a recall of {_rounded_down(outlook.recall[best])}."
    )


def _notice(by_name: Mapping[str, _Shortfall]) -> str:
    names, first = list(by_name), next(iter(by_name.values()))
    wish = first.promise.wish
    opening = f"{where(first.promise.line)}{wish[0].upper()}{wish[1:]} cannot be promised for"
    if len(names) == 1:
        sentences = [f"{opening} {names[0]}. It is {first.consequence}.", first.figures]
    else:
        subject = f"{counted(len(names), 'label')}: {some(names)}"
        sentences = [f"{opening} {subject}. They are {first.consequence}."]
    lines = sorted({line for shortfall in by_name.values() for line in shortfall.kept_lines})
    if len(lines) == 1:
        sentences.append(f"The rule that line {lines[0]} keeps stands in the way.")
    elif lines:
        numbers = ", ".join(map(str, lines))
        sentences.append(f"The rules that lines {numbers} keep stand in the way.")
    return " ".join(filter(None, sentences))


def _rounded_down(share: float) -> str:
    """Rounded up, a figure that falls short could read as the very one that was asked for."""
    return f"{np.floor(round(100 * share, DECIMALS)):.0f}%"
