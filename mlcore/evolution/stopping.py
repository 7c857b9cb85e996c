"""When a run ends. That follows from its history alone, so a seed repeats."""

from collections.abc import Mapping, Sequence
from typing import Literal

Ending = Literal["asked", "settled", "blank", "longest"]

SHORTEST, LONGEST_HUNT, LONGEST = 20, 250, 1000
"""Generations of a run that stops by itself: at least, while all labels are blank, and at most."""
USUAL = 40
"""The generations to reckon with, before it is known how many such a run takes."""
LEAST_GROWTH = 1.07
"""What is explained must grow by this factor after a run's early part, for it to go on."""
NOTABLE = 0.2
"""The share of the labels' uncertainty that must be blank, for that to be said."""

REASONS: dict[Ending, str] = {
    "settled": "It stopped by itself, as it had long found little that was new.",
    "blank": "It stopped by itself, having searched in vain for a sure rule for some labels.",
    "longest": f"It was still finding rules, but by itself goes no further than {LONGEST:,}.",
}


def ending(generations: int | None, history: Sequence[Mapping[str, float]]) -> Ending | None:
    """Say why a run ends with the last generation of a history, or None if it goes on."""
    done = len(history) - 1
    if generations is not None:
        return "asked" if done >= generations else None
    if done < SHORTEST:
        return None
    # Late finds show that waiting pays, so the early part shrinks from a half to a third.
    early = (done + SHORTEST // 2) // 3
    # A history that was stored by 0.1.0 has no such figures.
    now, then = (history[at].get("explained", 0) for at in (done, early))
    if now > LEAST_GROWTH * then:
        return "longest" if done >= LONGEST else None
    blank = history[done].get("blank", 0)
    if done < LONGEST_HUNT * blank**1.5:
        return None
    return "blank" if blank >= NOTABLE else "settled"
