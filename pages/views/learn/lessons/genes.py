"""Lesson 2: from genome to rule."""

from collections import Counter
from collections.abc import Sequence
from html import escape

from mlcore.lessons import genes
from mlcore.lessons.garden import SUNFLOWER
from mlcore.lessons.genes import ALLOWED, EXAMPLES, GLYPHS, HEAD_LENGTH, TERMINALS, Node
from mlcore.rules.expressions import Condition, Expression, Not, Test, conditions
from mlcore.rules.text.printing import expression_text
from mlcore.support.arrays import Flags
from mlcore.support.messages import counted
from pages.views.learn.drawing import (
    classes,
    colour,
    div,
    edits,
    garden_map,
    heading,
    player,
    rule_words,
    small,
    tag,
    tiles,
)
from pages.views.learn.lesson import Lesson, LessonControl, Picture

_CSS = """<style>
.gene { display: grid; gap: 0.2em; grid-template-columns: repeat(9, 3.45em); }
.gene + .gene { grid-template-columns: repeat(5, 4.6em); }
.gene h4 { grid-column: 1 / -1; }
.gene select { height: 2.4em; appearance: none; }
.gene .under { border-top: 2px solid var(--line); text-align: center; white-space: nowrap; }
.gene .now { border-color: var(--accent); color: inherit; font-weight: bold; }
.tree { width: 35em; height: 13.2em; }
.tree line { stroke: var(--faint); stroke-width: 1.5; }
.tree rect { stroke-width: 1.5; stroke: #0072B2;
  fill: color-mix(in srgb, #0072B2 22%, var(--paper)); }
.tree .leaf { stroke: #E69F00; fill: color-mix(in srgb, #E69F00 25%, var(--paper)); }
.tree .waiting { stroke: var(--faint); stroke-dasharray: 3 3; fill: var(--paper); }
.texts { display: grid; grid-template-columns: 5.5em 1fr; gap: 0.15em; align-items: baseline; }
@container (max-width: 620px) {
  .gene, .gene + .gene { width: 100%; }
  .gene { grid-template-columns: repeat(9, minmax(0, 1fr)); }
  .gene + .gene { grid-template-columns: repeat(5, 1fr); }
  .gene select { height: 2.8em; }
  .tree { width: 28em; height: 11em; }
}
</style>"""
_WIDTH, _HEIGHT = 520, 200  # Of the tree's picture, in its SVG's units.


def draw(gene: tuple[int, ...]) -> Picture:
    """Draw a gene above its tree and its plots. The film builds the tree level by level."""
    (decoded,), rule, cover = genes.read_gene(gene)
    nodes = genes.nodes(decoded)
    silent = genes.silent(decoded)
    n_levels = nodes[-1].level + 1
    written = nodes[0].expression  # The root's, which is the rule before it is simplified.
    symbols = [_symbol(place, symbol, silent[place]) for place, symbol in enumerate(gene)]
    head = div(
        "gene",
        heading("Head", "click a symbol to change it"),
        symbols[:HEAD_LENGTH],
        div("", data_slot="levels", style="display: contents"),
    )
    n_read = _n_conditions(written)
    uses = [("read in turn", n_read, False), ("silent", len(gene) - HEAD_LENGTH - n_read, False)]
    tail = div("gene", heading("Tail", "what to compare"), symbols[HEAD_LENGTH:], _captions(uses))
    tree = tag("svg", "tree", data_slot="tree", viewBox=f"0 0 {_WIDTH} {_HEIGHT}")
    plots = garden_map(
        12.4, "The plots that meet the rule", tiles(cover, colour(SUNFLOWER), gap=0.12)
    )
    html = div("row", head, tail, style="--gap: 0.2em") + div(
        "row",
        div("stack", tree, player(n_levels, "Level")),
        div("stack", small(f"{cover.sum()} of {len(cover)} plots meet the rule"), plots),
        style="--gap: 4em",
    )
    html += div(
        "texts",
        small("As written"),
        div("", tag("span", "words", "IF"), " ", _literally(written)),
        small("Simplified"),
        div("", tag("b", "", rule_words(rule))),
    )
    frames = [
        {
            "tree": _tree(nodes, level),
            "levels": _levels(nodes, level),
            "moment": f"level {level + 1} of {n_levels}",
        }
        for level in range(n_levels)
    ]
    return Picture(_CSS + html, _verdict(sum(silent), written, rule, cover), frames)


def symbol_text(symbol: int, is_terminal: bool) -> str:
    return "{} {}".format(*TERMINALS[symbol]) if is_terminal else escape(GLYPHS[symbol])


def _symbol(place: int, symbol: int, is_silent: bool) -> str:
    in_tail = place >= HEAD_LENGTH
    options = (
        tag("option", "", symbol_text(offer, in_tail), value=offer, selected=offer == symbol)
        for offer in ALLOWED[place]
    )
    label = f"tail {place - HEAD_LENGTH + 1}" if in_tail else f"head {place + 1}"
    css_class = classes("symbol", tail=in_tail, silent=is_silent)
    return tag("select", css_class, options, **edits("gene", place, label))


def _levels(nodes: Sequence[Node], now: int) -> str:
    sizes = Counter(node.level for node in nodes)
    stretches = [(f"level {level + 1}", size, level == now) for level, size in sizes.items()]
    return _captions([*stretches, ("silent", HEAD_LENGTH - len(nodes), False)])


def _captions(stretches: Sequence[tuple[str, int, bool]]) -> str:
    """Caption stretches of the gene. Each is a text, a length, and whether it is being read."""
    return "".join(
        tag("small", classes("under", now=is_now), text, style=f"grid-column: span {size}")
        for text, size, is_now in stretches
        if size
    )


def _tree(nodes: Sequence[Node], read: int) -> str:
    """Draw the levels that have been read, and the places that wait for the next."""
    across = _spread(nodes, 0, 0, _WIDTH)
    step = min(66, (_HEIGHT - 32) / max(nodes[-1].level, 1))
    down = [_HEIGHT / 2 + (node.level - nodes[-1].level / 2) * step for node in nodes]
    lines, shapes = [], []
    for place, (expression, level, parent) in enumerate(nodes):
        if level > read + 1:
            break
        x, y = across[place], down[place]
        if parent is not None:
            lines.append(tag("line", x1=across[parent], y1=down[parent], x2=x, y2=y))
        kind, text, width = "", type(expression).__name__.upper(), 56
        if level > read:
            kind, text = "waiting", "?"
        elif isinstance(expression, Condition):
            kind, text, width = "leaf", _literally(expression), 84
        shapes.append(tag("rect", kind, x=x - width / 2, y=y - 14, width=width, height=28, rx=14))
        shapes.append(tag("text", "", text, x=x, y=y))
    return tag("g", "", lines) + tag("g", "", shapes, font_size=15)


def _spread(nodes: Sequence[Node], place: int, left: float, right: float) -> dict[int, float]:
    """Return the x of a node and of each below it. Each leaf gets the same share of the width."""
    across = {place: (left + right) / 2}
    leaf_width = (right - left) / _n_conditions(nodes[place].expression)
    start = left
    for child, node in enumerate(nodes):
        if node.parent == place:
            stop = start + leaf_width * _n_conditions(node.expression)
            across |= _spread(nodes, child, start, stop)
            start = stop
    return across


def _n_conditions(expression: Expression) -> int:
    return len(list(conditions(expression)))


def _literally(expression: Expression, is_inner: bool = False) -> str:
    """Print a tree with none of the shorthand that rules use."""
    if isinstance(expression, Test):
        return escape(expression_text(expression))
    if isinstance(expression, Not):
        return f"NOT ({_literally(expression.term)})"
    joint = f" {type(expression).__name__.upper()} "
    text = joint.join(_literally(term, True) for term in expression.terms)
    return f"({text})" if is_inner else text


def _verdict(n_silent: int, written: Expression, rule: Expression, cover: Flags) -> str:
    before, after = _n_conditions(written), _n_conditions(rule)
    if cover.all() or not cover.any():
        outcome = f"{'Every' if cover.all() else 'No'} plot meets this rule, so it is no use."
    elif after < before:
        outcome = f"Simplifying cuts {before} conditions to <b>{after}</b>, for the same plots."
    else:
        outcome = f"The rule has {counted(after, 'condition')}, before and after simplifying."
    verb = "is" if n_silent <= 1 else "are"
    return f"<b>{n_silent or 'None'}</b> of the {len(ALLOWED)} symbols {verb} silent. {outcome}"


LESSON = Lesson(
    key="genes",
    short_title="Genes",
    intro=(
        "A rule says which plots suit a plant. To breed rules, we spell them as strings of "
        "symbols, called **genes**. A **genome** is a few of them.\n\n"
        "The **head** fills a tree, level by level. AND and OR need two branches, and NOT needs "
        "one. Each > or ≤ takes the next item of the **tail**, and ends its branch with a "
        "**condition**. When no branch is left open, the rest of the gene stays **silent**."
    ),
    controls=[
        LessonControl(
            name="gene",
            label="Start from",
            options=EXAMPLES,
            default=EXAMPLES["Wordy"],
            places=ALLOWED,
        )
    ],
    draw=draw,
    question="Start from **Tiny**. Can you wake up ten silent symbols by changing just one?",
    answer=(
        "Change the first symbol to AND or OR. It opens two branches, the symbols that fill them "
        "open more, and the whole tree unfolds. Changing a silent symbol does nothing today, but "
        "children inherit it, and one small change can wake it. Whatever you pick, the gene still "
        "spells a rule, so breeding can never break one."
    ),
)
