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

_SUNFLOWER_PAINT = label_colour(PLANTS, SUNFLOWER)
_RULE_PAINT = "#009E73"
# Entries for `keys`.
DOT_KEYS = {
    "sunflower": f"background: {_SUNFLOWER_PAINT}; border-radius: 50%",
    "none": "border: 1px solid; border-radius: 50%",
}
RULE_KEY = {"rule": f"border: 2px solid {_RULE_PAINT}; background: {_RULE_PAINT}33"}


def tag(name: str, css_class: str = "", /, *content: Markup, **attributes: Any) -> str:
    """Make an element. Its content is markup, and is not escaped.

    An attribute's underscores become hyphens, and one that is None or False is left out.
    """
    written = "".join(
        f' {key.replace("_", "-")}="{escape(_attribute(value))}"'
        for key, value in {"class": css_class or None, **attributes}.items()
        if value is not None and value is not False
    )
    inner = "".join("".join(part) for part in content)
    return f"<{name}{written}>{inner}</{name}>"


def classes(*always: str, **if_true: object) -> str:
    """Join CSS classes: `classes("rung", now=True, last=False)` is "rung now"."""
    return " ".join([*always, *(name for name, is_on in if_true.items() if is_on)])


def _attribute(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def div(css_class: str, /, *content: Markup, **attributes: Any) -> str:
    return tag("div", css_class, *content, **attributes)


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
    angles = np.arange(5) * 2 * math.pi / 5
    petals = (
        tag("circle", cx=5.8 * math.sin(angle), cy=-5.8 * math.cos(angle), r=3.9)
        for angle in angles
    )
    heart = tag("circle", r=2.8, fill="var(--paper)")
    return tag(
        "svg", "flower", petals, heart, viewBox="-10 -10 20 20", fill=colour(plant), opacity=opacity
    )


def named(plant: str) -> str:
    """Return a plant's flower and its name."""
    return tag("span", "", flower(plant), f" {plant}", style="white-space: nowrap")


def keys(swatches: Mapping[str, str]) -> str:
    """Make a legend from each meaning's CSS."""
    return div(
        "keys",
        (tag("span", "", tag("i", "swatch", style=css), text) for text, css in swatches.items()),
    )


def track(share: float, paint: str = "var(--accent)") -> str:
    """Return a bar, of which a share is filled."""
    return tag("span", "track", tag("i", style=f"width: {share:.1%}; background: {paint}"))


def meter(label: str, share: float, paint: str = "var(--accent)", figure: str = "") -> str:
    """Return a `track` under its label and its figure, which by default is the share."""
    top = div("", tag("span", "", label), tag("b", "", figure or f"{share:.0%}"))
    return div("meter", top, track(share, paint))


def rule_words(body: Expression, plants: Iterable[str] = ()) -> str:
    """Return a rule as markup. Without plants, it has no THEN."""
    conditions = {ALWAYS: "always", NEVER: "never"}.get(body) or escape(expression_text(body))
    text = f"{tag('span', 'words', 'IF')} {conditions} "
    if consequent := " ".join(map(named, plants)):
        text += f"{tag('span', 'words', 'THEN')} {consequent}"
    return text


def garden_map(size: float, label: str, *layers: Markup, axes: bool = True) -> str:
    """Draw layers on the garden's ground, `size` em wide. `label` is for a screen reader.

    The layers are in the garden's units. Sun runs to the right and water upwards, so a plot's `y`
    is `SIDE - water`.
    """
    em = SIDE / size  # In the garden's units.
    margin = 1.3 * em if axes else 0.0
    size_with_margin = (SIDE + margin) / em
    return tag(
        "svg",
        "map",
        rectangle(Box(), "ground"),
        *layers,
        tag("g", "", _axis_texts(em) if axes else "", font_size=0.86 * em),
        viewBox=f"{-margin} 0 {SIDE + margin} {SIDE + margin}",
        style=f"width: {size_with_margin:.2f}em; height: {size_with_margin:.2f}em",
        role="img",
        aria_label=label,
    )


def _axis_texts(em: float) -> list[str]:
    """Write each axis's two ends, and its name between them."""
    texts = []
    for place, text in ((0.3 * em, "0"), (SIDE / 2, "{} →"), (SIDE - 0.5 * em, str(SIDE))):
        texts.append(tag("text", "", text.format("sun"), x=place, y=SIDE + 0.75 * em))
        turned = {"x": place - SIDE, "y": -0.75 * em, "transform": "rotate(-90)"}
        texts.append(tag("text", "", text.format("water"), **turned))
    return texts


def rectangle(box: Box, css_class: str, **attributes: Any) -> str:
    width, height = box.right - box.left, box.top - box.bottom
    return tag(
        "rect", css_class, x=box.left, y=SIDE - box.top, width=width, height=height, **attributes
    )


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
    """Paint some of `garden.tiles`. `cover` says which, and has shape (n_tiles,).

    Without a gap, the neighbours in a row are drawn as one strip, which leaves no seams.
    """
    n_across = math.isqrt(len(cover))
    side = SIDE / n_across
    top_row_first = np.reshape(cover, (n_across, n_across))[::-1]
    outlines = []
    for row, is_covered in enumerate(top_row_first):
        if gap:
            strips = [(tile, tile + 1) for tile in np.flatnonzero(is_covered)]
        else:
            edges = np.flatnonzero(np.diff(is_covered, prepend=False, append=False))
            strips = list(zip(edges[::2], edges[1::2], strict=True))
        for start, stop in strips:
            width = (stop - start) * side - gap
            corner = f"M{start * side + gap / 2:g} {row * side + gap / 2:g}"
            outlines.append(f"{corner}h{width:g}v{side - gap:g}h{-width:g}z")
    return tag("path", d="".join(outlines), fill=paint, fill_opacity=0.8)
