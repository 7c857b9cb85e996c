"""How a rule's birth is worded and marked."""

from collections.abc import Iterable
from html import escape
from typing import NamedTuple

from mlcore.runs.jobs.origins import Origin
from mlcore.support.colours import PALETTE
from pages.ui import style


class Mark(NamedTuple):
    name: str
    colour: str
    glyph: str
    symbol: str
    """Plotly's name for the glyph."""

    @property
    def html(self) -> str:
        return f'<span style="color: {self.colour}">{self.glyph}</span>'


MARKS = _NEW, _CROSSED, _MUTATED, _TRANSPOSED, _SEARCHED = (
    Mark("newcomer", style.BASELINE, "■", "square"),
    Mark("crossover", PALETTE[7], "★", "star"),
    Mark("mutation", PALETTE[5], "◆", "diamond"),
    Mark("transposition", PALETTE[6], "▼", "triangle-down"),
    Mark("local search", PALETTE[2], "▲", "triangle-up"),
)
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
"""In the order in which they act."""


def mark(origin: Origin) -> Mark:
    """Go by whatever acted first."""
    return next((own for cause, (own, _) in _CAUSES.items() if cause in origin.causes), _NEW)


def how(origin: Origin) -> str:
    if "chance" in origin.causes:
        return "as a newcomer" if origin.generation else "at random"
    return "by " + ", then ".join(
        own for cause, (_, own) in _CAUSES.items() if cause in origin.causes
    )


def legend(origins: Iterable[Origin | None]) -> str:
    used = {mark(origin) for origin in origins if origin}
    keys = " ".join(f"<span>{own.html} {own.name}</span>" for own in MARKS if own in used)
    return f'<div class="births">{keys and f"Marks show where rules were born: {keys}"}</div>'


def line(origin: Origin | None, is_open: bool) -> str:
    """Return the HTML below a rule. Its parents unfold."""
    if origin is None:
        return ""
    born = f"{mark(origin).html} Born in generation {origin.generation} {how(origin)}"
    if not origin.parents:
        return f'<div class="birth">{born}</div>'
    parents = "".join(f"<div><b>PARENT</b> {escape(text)}</div>" for text in origin.parents)
    return f'<details class="birth"{" open" * is_open}><summary>{born}</summary>{parents}</details>'
