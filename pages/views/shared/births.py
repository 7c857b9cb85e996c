"""How a rule's birth is put in words, and marked on the chart of a run."""

from collections.abc import Mapping
from html import escape
from typing import NamedTuple

from mlcore.runs.jobs.origins import RuleOrigin
from mlcore.support.colours import PALETTE
from pages.ui import style


class BirthMark(NamedTuple):
    """One way of being born. Each has a lane of its own on the chart."""

    name: str
    colour: str
    glyph: str
    symbol: str
    """Plotly's name for the glyph."""

    @property
    def html(self) -> str:
        return f'<span style="color: {self.colour}">{self.glyph}</span>'


_NEW = BirthMark("newcomer", style.BASELINE, "■", "square")
_CROSSED = BirthMark("crossover", PALETTE[7], "★", "star")
_MUTATED = BirthMark("mutation", PALETTE[5], "◆", "diamond")
_TRANSPOSED = BirthMark("transposition", PALETTE[6], "▼", "triangle-down")
_SEARCHED = BirthMark("local search", PALETTE[2], "▲", "triangle-up")
MARKS = _NEW, _CROSSED, _MUTATED, _TRANSPOSED, _SEARCHED

_CAUSES = {
    "chance": (_NEW, ""),
    "probe": (_NEW, "adding random conditions"),
    "crossover": (_CROSSED, "crossover"),
    "gene_crossover": (_CROSSED, "gene crossover"),
    "mutation": (_MUTATED, "mutation"),
    "constant_mutation": (_MUTATED, "constant mutation"),
    "is_transposition": (_TRANSPOSED, "IS transposition"),
    "ris_transposition": (_TRANSPOSED, "RIS transposition"),
    "local_search": (_SEARCHED, "local search"),
}
"""Each of `lineage.CAUSES` with its mark and its words, in the order in which they act."""
_WITHOUT_BIRTH: dict[tuple[str, ...], str] = {
    ("selection",): "Offered by the final selection, which needs no breeding for it",
    ("guidance",): "Kept by the guidance",
    ("earlier_model",): "From the model that was updated",
    ("new_rows",): "Learned from the new rows alone",
    ("edit",): "Written or changed by hand",
}
# So many marks fit side by side on a phone without touching.
MOST_MARKS_IN_A_LANE = 22


class Litter(NamedTuple):
    """Rules that were born in one way, too close in time to have a mark each."""

    mark: BirthMark
    numbers: tuple[int, ...]
    generations: tuple[int, ...]
    """When each of those rules was born, earliest first."""

    def with_rule(self, number: int, generation: int) -> "Litter":
        return self._replace(
            numbers=(*self.numbers, number), generations=(*self.generations, generation)
        )

    @property
    def first(self) -> int:
        return self.generations[0]

    @property
    def key(self) -> str:
        return f"{self.mark.name} {self.first}"

    @property
    def title(self) -> str:
        if self.first == self.generations[-1]:
            return f"Born in generation {self.first}"
        return f"Born in generations {self.first} to {self.generations[-1]}"


def litters(origins: Mapping[int, RuleOrigin], last_on_axis: int) -> list[Litter]:
    """Group rules, given by their numbers, so that no mark covers another."""
    least_gap = last_on_axis / MOST_MARKS_IN_A_LANE
    lanes: dict[BirthMark, list[Litter]] = {mark: [] for mark in MARKS}
    for number, origin in sorted(origins.items(), key=lambda item: item[1].generation):
        if not origin.was_bred:
            continue
        mark = _mark_of(origin)
        lane = lanes[mark]
        if lane and origin.generation - lane[-1].first < least_gap:
            lane[-1] = lane[-1].with_rule(number, origin.generation)
        else:
            lane.append(Litter(mark=mark, numbers=(number,), generations=(origin.generation,)))
    return [litter for lane in lanes.values() for litter in lane]


def _mark_of(origin: RuleOrigin) -> BirthMark:
    """Return the mark of the cause that acted first."""
    return next((mark for cause, (mark, _) in _CAUSES.items() if cause in origin.causes), _NEW)


def text(origin: RuleOrigin) -> str:
    if not origin.was_bred:
        return _WITHOUT_BIRTH.get(origin.causes, "Its birth was not recorded")
    if "chance" in origin.causes:
        how = "as a newcomer" if origin.generation else "at random"
    else:
        steps = [step for cause, (_, step) in _CAUSES.items() if cause in origin.causes]
        how = "by " + ", then ".join(steps)
    return f"Born in generation {origin.generation} {how}"


def line(origin: RuleOrigin, is_open: bool = False) -> str:
    """Return the HTML that goes below a rule. If it has parents, they are in a fold."""
    if not origin.was_bred and origin.causes not in _WITHOUT_BIRTH:  # Nothing is known of it.
        return ""
    born = f"{_mark_of(origin).html} {text(origin)}" if origin.was_bred else text(origin)
    if not origin.parents:
        return f'<div class="birth">{born}</div>'
    parents = "".join(f"<div><b>PARENT</b> {escape(body)}</div>" for body in origin.parents)
    opening = '<details class="birth" open>' if is_open else '<details class="birth">'
    return f"{opening}<summary>{born}</summary>{parents}</details>"
