"""Lesson 3: the operators."""

import numpy as np

from mlcore.evolution.settings import PARAMETERS
from mlcore.lessons import genes
from mlcore.lessons.breeding import BED, N_PAIRS, OPERATORS, Individual, brood
from mlcore.lessons.garden import SUNFLOWER
from mlcore.support.messages import counted
from pages.views.learn.drawing import (
    classes,
    colour,
    div,
    garden_map,
    meter,
    rectangle,
    rule_words,
    small,
    tag,
    tiles,
)
from pages.views.learn.lesson import LUCK, Lesson, LessonControl, Picture
from pages.views.learn.lessons.genes import symbol_text

_CSS = """<style>
.family { display: grid; grid-template-columns: 1fr 1fr; gap: 0.35em 0.8em; }
.family > p { grid-column: 1 / -1; margin: 0; text-align: center; }
.card { display: grid; grid-template-columns: 1fr auto; gap: 0.6em; align-items: center;
  padding: 0.5em 0.6em; border: 1px solid var(--line); border-radius: 0.6em; height: 10.4em; }
.genome { display: grid; grid-template-columns: repeat(5, 2.2em) repeat(3, 3.75em); gap: 0.2em;
  font-size: 0.8em; line-height: 2.1; }
.changed { outline: 2.5px solid currentColor; outline-offset: -1px; font-weight: bold; }
.card .rule { font-size: 0.9em; height: 2.6em; align-content: center; }
.tally { display: flex; gap: 2px; flex: 1; line-height: 1.7; }
.tally span { text-align: center; min-width: max-content; padding: 0 0.4em; border-radius: 0.3em; }
@container (max-width: 620px) {
  .family { grid-template-columns: 1fr; }
  .card { height: auto; }
  .tally { flex-basis: 100%; }
}
</style>"""
_WHAT_IT_DOES = {
    "crossover": "the parents swap one gene's head from a random place on",
    "gene_crossover": "the parents swap a whole gene",
    "mutation": "one symbol becomes another of its kind",
    "constant_mutation": "one number in a tail is drawn anew",
    "is_transposition": "a piece of a tail moves along that tail",
    "ris_transposition": "a piece of a tail moves to the front of that tail",
}
_TITLES = {name: PARAMETERS[f"{name}_rate"].title for name in OPERATORS}
_EQUALITIES = [genes.GLYPHS.index(glyph) for glyph in "=≠"]
_PAINTS = {"fitter": "#009E7355", "as fit": "#88888833", "less fit": "#D55E0044"}


def draw(operator: str, luck: int) -> Picture:
    """Draw two parents above one pair of their children, and how all such children turn out."""
    family = brood(operator)
    children = family.pairs[luck - 1]
    couples = list(zip("AB", family.parents, children, strict=True))
    what_it_does = _WHAT_IT_DOES[operator]
    if operator == "crossover":
        what_it_does += f" (here, {_swapped(family.parents[0], children[0])})"
    cards = div(
        "family",
        (_card(f"Parent {name}", parent, parent) for name, parent, _ in couples),
        tag("p", "", f"↓ <b>{_TITLES[operator]}</b>: {what_it_does} ↓"),
        (_card(f"Child {name}", child, parent) for name, parent, child in couples),
    )
    shares = (
        tag("span", "", f"{share:.0%} {name}", style=f"flex: {share}; background: {_PAINTS[name]}")
        for name, share in family.shares().items()
        if share
    )
    tally = div(
        "row", small(f"Of {2 * N_PAIRS} such children"), div("tally", shares), style="--gap: 0.8em"
    )
    return Picture(_CSS + cards + tally, "<br>".join(_fate(*couple) for couple in couples))


def _swapped(parent: Individual, child: Individual) -> str:
    n_symbols = int((parent.symbols != child.symbols).sum())
    if n_symbols == len(child.reading.genes[0].head):
        return "the whole head"
    return f"the last {n_symbols} symbols" if n_symbols > 1 else "the last symbol"


def _card(title: str, individual: Individual, parent: Individual) -> str:
    cells = []
    for (row, place), symbol in np.ndenumerate(individual.symbols):
        gene = individual.reading.genes[row]
        in_tail = place >= len(gene.head)
        css_class = classes(
            "symbol",
            tail=in_tail,
            silent=genes.silent(gene)[place],
            changed=symbol != parent.symbols[row, place],
        )
        cells.append(tag("span", css_class, symbol_text(symbol, in_tail)))
    if individual.fitness == parent.fitness:
        paint = "#888"
    else:
        paint = "var(--good)" if individual.fitness > parent.fitness else "var(--bad)"
    fitness = meter(
        f"<b>{title}</b> {small('fitness')}", individual.fitness, paint, f"{individual.fitness:.2f}"
    )
    layers = tiles(individual.reading.cover, colour(SUNFLOWER), gap=0.12), rectangle(BED, "bed")
    return div(
        "card",
        div(
            "stack", fitness, div("genome", cells), div("rule", rule_words(individual.reading.rule))
        ),
        garden_map(6.4, f"The plots that {title} covers, and the bed", *layers, axes=False),
    )


def _fate(name: str, parent: Individual, child: Individual) -> str:
    """Say what became of a child."""
    changed = parent.symbols != child.symbols
    if not changed.any():
        return f"<b>Child {name}</b> drew the symbol that it already had, so it is a plain copy."
    is_silent = np.array([genes.silent(gene) for gene in child.reading.genes])
    if is_silent[changed].all():
        outcome = "but only where it is silent: its rule is the same"
    elif (child.reading.cover == parent.reading.cover).all():
        outcome = "yet covers the same plots"
    elif child.fitness == parent.fitness:
        outcome = "and is as fit as its parent"
    else:
        comparison = "fitter" if child.fitness > parent.fitness else "less fit"
        outcome = f"and is <b>{comparison}</b> than its parent"
    fate = f"<b>Child {name}</b> changed in {counted(int(changed.sum()), 'place')}, {outcome}."
    if np.isin(child.symbols[:, : len(child.reading.genes[0].head)], _EQUALITIES).any():
        fate += " On numbers, = and ≠ act as > and ≤."
    return fate


LESSON = Lesson(
    key="breeding",
    short_title="Breeding",
    intro=(
        "These two parents have two genes each, joined by AND. Sunflowers grow in the dashed bed, "
        "and a rule's **fitness** is how well its plots match it, from 0 to 1.\n\n"
        "An **operator** makes children by a random change. Symbols that changed have a thick "
        "outline."
    ),
    controls=[
        LessonControl(
            name="operator",
            label="Operator",
            options={title: name for name, title in _TITLES.items()},
            default="crossover",
            wraps=True,
        ),
        LUCK,
    ],
    draw=draw,
    question="Pick **Mutation**. If so few children are fitter, how does anything ever improve?",
    answer=(
        "Operators are blind. Here, fewer than one mutation in ten helps, and the rest do harm or "
        "nothing. The progress comes from **selection**: fitter rules are picked as parents more "
        "often, so a rare lucky child has many children of its own, and the unlucky ones have few."
    ),
)
