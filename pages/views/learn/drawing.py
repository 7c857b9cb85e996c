"""The pieces that the lessons' pictures are made of, as HTML and SVG. board.css styles them."""

import math
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from mlcore.lessons.garden import PLANTS, SIDE, SUNFLOWER, Box
from mlcore.rules.expressions import ALWAYS, NEVER, Expression
from mlcore.rules.text.printing import expression_text
from mlcore.support.arrays import Flags
from mlcore.support.colours import label_colour

Markup = str | Iterable[str]

_SUNFLOWER_PAINT, _RULE_PAINT = label_colour(PLANTS, SUNFLOWER), "#009E73"
DOT_KEYS = {
    "sunflower": f"background: {_SUNFLOWER_PAINT}; border-radius: 50%",
    "none": "border: 1px solid; border-radius: 50%",
}
RULE_KEY = {"rule": f"border: 2px solid {_RULE_PAINT}; background: {_RULE_PAINT}33"}


def tag(name: str, kind: str = "", /, *content: Markup, **attributes: Any) -> str:
    """Make an element of the CSS class `kind`. An attribute that is None or False is left out."""
    written = "".join(
        f' {key.replace("_", "-")}="{escape(_attribute(value))}"'
        for key, value in {"class": kind or None, **attributes}.items()
        if value is not None and value is not False
    )
    return f"<{name}{written}>{''.join(map(''.join, content))}</{name}>"


def _attribute(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def div(kind: str, /, *content: Markup, **attributes: Any) -> str:
    return tag("div", kind, *content, **attributes)


def small(text: str) -> str:
    return tag("small", "", text)


def heading(text: str, note: str = "") -> str:
    return tag("h4", "", text, f" {small(note)}")


def edits(control: str, place: int | None, label: str) -> dict[str, Any]:
    """Return the attributes that make a button or a list write its value into a control."""
    return {"data_control": control, "data_place": place, "aria_label": label}


def player(n_frames: int, label: str) -> str:
    """Make a film's controls. Each frame fills the slot `moment` with its name."""
    slider = f'<input type="range" max="{n_frames - 1}" aria-label="{label}">'
    button = tag("button", aria_label="Play or stop")
    return div("player", button, slider, tag("span", data_slot="moment"))


def colour(plant: str) -> str:
    return label_colour(PLANTS, plant)


def flower(plant: str, opacity: float | None = None) -> str:
    turns = np.arange(5) * 2 * math.pi / 5
    petals = (tag("circle", cx=5.8 * math.sin(t), cy=-5.8 * math.cos(t), r=3.9) for t in turns)
    heart = tag("circle", r=2.8, fill="var(--paper)")
    return tag(
        "svg", "flower", petals, heart, viewBox="-10 -10 20 20", fill=colour(plant), opacity=opacity
    )


def named(plant: str) -> str:
    return tag("span", "", flower(plant), f" {plant}", style="white-space: nowrap")


def keys(swatches: Mapping[str, str]) -> str:
    """Make a legend from each meaning's CSS."""
    return div(
        "keys",
        (tag("span", "", tag("i", "swatch", style=css), text) for text, css in swatches.items()),
    )


def track(share: float, paint: str = "var(--accent)") -> str:
    return tag("span", "track", tag("i", style=f"width: {share:.1%}; background: {paint}"))


def meter(label: str, share: float, paint: str = "var(--accent)", figure: str = "") -> str:
    top = div("", tag("span", "", label), tag("b", "", figure or f"{share:.0%}"))
    return div("meter", top, track(share, paint))


def rule_words(body: Expression, plants: Iterable[str] = ()) -> str:
    text = {ALWAYS: "always", NEVER: "never"}.get(body) or escape(expression_text(body))
    then = " ".join(map(named, plants))
    return f"{tag('span', 'words', 'IF')} {text} " + (
        then and f"{tag('span', 'words', 'THEN')} {then}"
    )


def garden_map(size: float, label: str, *layers: Markup, axes: bool = True) -> str:
    """Draw layers on the garden's ground, `size` em wide. Water runs upwards."""
    em = SIDE / size
    margin = 1.3 * em * axes
    marks = []
    if axes:
        for place, text in ((0.3 * em, "0"), (SIDE / 2, "{} →"), (SIDE - 0.5 * em, str(SIDE))):
            marks.append(tag("text", "", text.format("sun"), x=place, y=SIDE + 0.75 * em))
            turned = {"x": place - SIDE, "y": -0.75 * em, "transform": "rotate(-90)"}
            marks.append(tag("text", "", text.format("water"), **turned))
    whole = (SIDE + margin) / em
    return tag(
        "svg",
        "map",
        rectangle(Box(), "ground"),
        *layers,
        tag("g", "", marks, font_size=0.86 * em),
        viewBox=f"{-margin} 0 {SIDE + margin} {SIDE + margin}",
        style=f"width: {whole:.2f}em; height: {whole:.2f}em",
        role="img",
        aria_label=label,
    )


def rectangle(box: Box, kind: str, **attributes: Any) -> str:
    width, height = box.right - box.left, box.top - box.bottom
    return tag("rect", kind, x=box.left, y=SIDE - box.top, width=width, height=height, **attributes)


def region(box: Box) -> str:
    """Draw a rule's rectangle, as in `RULE_KEY`."""
    return rectangle(box, "region", fill=_RULE_PAINT, stroke=_RULE_PAINT)


def dots(plots: pd.DataFrame, grows: Flags) -> str:
    """Draw plots with and without a sunflower, as in `DOT_KEYS`."""
    return "".join(
        tag("circle", cx=sun, cy=SIDE - water, r=0.14, fill=_SUNFLOWER_PAINT)
        if has_flower
        else tag("circle", cx=sun, cy=SIDE - water, r=0.1, fill="none", stroke="var(--faint)")
        for sun, water, has_flower in zip(plots["sun"], plots["water"], grows, strict=True)
    )


def tiles(cover: Any, paint: str, gap: float = 0.0) -> str:
    """Paint the covered ones of `garden.tiles`, with a gap between them or merged into strips."""
    across = math.isqrt(len(cover))
    side, strokes = SIDE / across, []
    for row, flags in enumerate(np.reshape(cover, (across, across))[::-1]):
        edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
        for start, stop in [(tile, tile + 1) for tile in np.flatnonzero(flags)] if gap else edges:
            width = (stop - start) * side - gap
            corner = f"M{start * side + gap / 2:g} {row * side + gap / 2:g}"
            strokes.append(f"{corner}h{width:g}v{side - gap:g}h{-width:g}z")
    return tag("path", d="".join(strokes), fill=paint, fill_opacity=0.8)
