"""When a run ends. That follows from its history alone, so a seed repeats.

Unless it is given a number of generations, a run goes on for two reasons: it is still finding
things, or it is hunting for the first rule of a blank label. `progress.py` measures both.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

Ending = Literal["asked", "settled", "blank", "longest"]

# The generations that every run gets. Most real tables need no more.
SHORTEST = 20
# A run that is still finding things ends here, so that nobody waits for ever.
LONGEST = 1000
# A run is still finding things if it explains this many times what it did in its early part.
# Polishing the rules that it has brings less.
LEAST_GROWTH = 1.07
# The generations that a run hunts if all its labels are blank. The first rule of a large
# multiplexer can take this long.
LONGEST_HUNT = 250
# If only a share is blank, it hunts for that share to this power: about 50 generations for a third.
# A few blank labels among learned ones are probably just noise.
HUNT_POWER = 1.5
# The blank share from which the user is told that the hunt was in vain.
NOTABLY_BLANK = 0.2
# The generations to reckon with, before it is known how many a run takes.
USUAL = 40

REASONS: dict[Ending, str] = {
    "settled": "It stopped by itself, as it had long found little that was new.",
    "blank": "It stopped by itself, having searched in vain for a sure rule for some labels.",
    "longest": f"It was still finding rules, but by itself goes no further than {LONGEST:,}.",
}


def ending(generations: int | None, history: Sequence[Mapping[str, float]]) -> Ending | None:
    """Say why a run ends with the last generation of its history, or return None if it goes on.

    The history has a row for each generation from 0. A figure that a row lacks counts as 0.
    """
    generation = len(history) - 1
    if generations is not None:
        return "asked" if generation >= generations else None
    if generation < SHORTEST:
        return None
    if _is_still_finding_things(history):
        return "longest" if generation >= LONGEST else None
    blank = history[-1].get("blank", 0)
    if generation < LONGEST_HUNT * blank**HUNT_POWER:
        return None
    return "blank" if blank >= NOTABLY_BLANK else "settled"


def _is_still_finding_things(history: Sequence[Mapping[str, float]]) -> bool:
    generation = len(history) - 1
    # Late finds show that waiting pays. So the early part shrinks from half of the shortest run
    # towards a third of a long one: it ends at generation 10 of 20, and at 70 of 200.
    end_of_early_part = (generation + SHORTEST // 2) // 3
    explained_early = history[end_of_early_part].get("explained", 0)
    return history[-1].get("explained", 0) > LEAST_GROWTH * explained_early
