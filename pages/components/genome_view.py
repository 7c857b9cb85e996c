"""An evolved rule's genes, and the trees that they decode to."""

from html import escape

import streamlit as st

from mlcore.rules.expressions import And, Condition, Expression, Not
from mlcore.rules.ruleset import Gene, Rule
from mlcore.rules.text import constant_text, expression_text, name_text

_CSS = """<style>
.gene { display: flex; flex-wrap: wrap; gap: 2px; margin: 0.3rem 0; font-size: 0.85rem; }
.gene span { padding: 0 0.4rem; border-radius: 0.2rem; background: #0072B233; }
.gene .terminal { background: #E69F0033; }
.gene .silent { opacity: 0.4; }
.gene b { width: 3.6rem; }
.tree ul { list-style: none; margin: 0 0 0 0.6rem; padding: 0; border-left: 1px solid #888; }
.tree li { margin: 0; padding: 0; }
.tree li::before { content: "─ "; color: #888; }
</style>"""


def show(rule: Rule) -> None:
    if not rule.genome:
        st.markdown("This rule was written or changed by hand, so it has no genome.")
        return
    genes, tree = st.columns([3, 2], gap="medium")
    genes.caption(
        "A gene's head (blue) is read into a tree level by level, and each comparison takes the "
        "next column and constant of its tail (orange). Faded symbols are silent, but inherited. "
        "With quantile thresholds, = and > both read as > on a number, and ≠ and < as ≤."
    )
    genes.html(_CSS + "".join(_gene(number, gene) for number, gene in enumerate(rule.genome, 1)))
    tree.caption("The genes' trees, joined by AND, before they were simplified into the rule.")
    linked = And(tuple(gene.tree for gene in rule.genome if gene.tree))
    tree.html(f'<div class="tree">{_tree(linked)}</div>')


def _children(node: Expression) -> tuple[Expression, ...]:
    if isinstance(node, Condition):
        return ()
    return (node.term,) if isinstance(node, Not) else node.terms


def _gene(number: int, gene: Gene) -> str:
    nodes: list[Expression] = [gene.tree] if gene.tree else []
    for node in nodes:
        nodes.extend(_children(node))
    terminals = [
        f"{name_text(column)}, {'gap' if value is None else constant_text(value)}"
        for column, value in gene.tail
    ]
    parts = (
        ("", gene.head, len(nodes)),
        ("terminal", terminals, sum(isinstance(node, Condition) for node in nodes)),
    )
    cells = "".join(
        f'<span class="{kind}{" silent" * (place >= expressed)}">{escape(symbol)}</span>'
        for kind, symbols, expressed in parts
        for place, symbol in enumerate(symbols)
    )
    off = "" if gene.tree else "<i>switched off</i>"
    return f'<div class="gene"><b>Gene {number}</b>{cells}{off}</div>'


def _tree(node: Expression) -> str:
    if not (children := _children(node)):
        return escape(expression_text(node))
    branches = "".join(f"<li>{_tree(child)}</li>" for child in children)
    return f"<b>{type(node).__name__.upper()}</b><ul>{branches}</ul>"
