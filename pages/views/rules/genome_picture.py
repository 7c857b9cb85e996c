"""An evolved rule's genes, and the trees that they decode to."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from mlcore.rules.expressions import Expression, Operation, Term, Test, children
from mlcore.rules.rule import FormulaGene, Gene
from mlcore.rules.ruleset import Rule
from mlcore.rules.text.printing import constant_text, expression_text, subject_text, term_text
from pages.ui import lesson_links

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
_GENES = (
    "A gene's head (blue) is read into a tree level by level, and each comparison takes the "
    "next column and constant of its tail (orange). Faded symbols are silent, but inherited. "
    "With quantile thresholds, = and > both read as > on a number, and ≠ and < as ≤."
)
_FORMULA_GENES = (
    "A gene is read into a tree level by level, through its head (blue) and on into its tail "
    "(orange), which holds only columns and numbers. Faded symbols are silent, but inherited. "
    "The rule fires where the genes add up to more than 0."
)

ExpressionNode = Expression | Term


def show(rule: Rule) -> None:
    if not rule.genome:
        if rule.edited:
            st.markdown("This rule was written or changed by hand, so it has no genome.")
        else:
            st.markdown(
                "This rule has no genome. Either it joins several evolved rules, or its model "
                "file left the genome out, since that named values which no rule needs."
            )
        return
    is_formula = isinstance(rule.genome[0], FormulaGene)
    st.caption(_FORMULA_GENES if is_formula else _GENES + lesson_links.link("genes"))
    st.html(_CSS + "".join(_gene(number, gene) for number, gene in enumerate(rule.genome, 1)))
    link = "+" if is_formula else "AND"
    st.caption(f"The genes' trees, joined by {link}, before they were simplified into the rule.")
    trees = [gene.tree for gene in rule.genome if gene.tree is not None]
    st.html(f'<div class="tree">{_branch(link, trees) if trees else "true"}</div>')


def _gene(number: int, gene: Gene | FormulaGene) -> str:
    nodes: list[ExpressionNode] = [] if gene.tree is None else [gene.tree]
    for node in nodes:
        nodes.extend(_below(node))
    if isinstance(gene, FormulaGene):
        tail, n_read = list(gene.tail), len(nodes) - len(gene.head)
    else:
        n_read = sum(isinstance(node, Test) for node in nodes)
        tail = [
            f"{subject_text(subject)}, {'gap' if value is None else constant_text(value)}"
            for subject, value in gene.tail
        ]
    parts = ("", gene.head, len(nodes)), ("terminal", tail, n_read)
    cells = "".join(
        f'<span class="{kind}{" silent" * (place >= expressed)}">{escape(symbol)}</span>'
        for kind, symbols, expressed in parts
        for place, symbol in enumerate(symbols)
    )
    off = "" if nodes else "<i>switched off</i>"
    return f'<div class="gene"><b>Gene {number}</b>{cells}{off}</div>'


def _below(node: ExpressionNode) -> Sequence[ExpressionNode]:
    """In a gene, a law is one comparison."""
    return () if isinstance(node, Test) else children(node)


def _tree(node: ExpressionNode) -> str:
    if below := _below(node):
        name = node.sign if isinstance(node, Operation) else type(node).__name__.upper()
        return _branch(name, below)
    return escape(expression_text(node) if isinstance(node, Expression) else term_text(node))


def _branch(name: str, below: Sequence[ExpressionNode]) -> str:
    branches = "".join(f"<li>{_tree(child)}</li>" for child in below)
    return f"<b>{name}</b><ul>{branches}</ul>"
