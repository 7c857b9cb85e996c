"""An evolved rule's genes, and the trees that they decode to."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from mlcore.rules.expressions import Expression, Operation, Term, Test, children
from mlcore.rules.rule import FormulaGene, Gene
from mlcore.rules.text.printing import constant_text, expression_text, subject_text, term_text
from pages.ui import lesson_links

_CSS = """<style>
.gene { display: flex; flex-wrap: wrap; gap: 2px; margin: 0.3rem 0; font-size: 0.85rem; }
.gene span { padding: 0 0.4rem; border-radius: 0.2rem; background: #0072B233; }
.gene .tail { background: #E69F0033; }
.gene .silent { opacity: 0.4; }
.gene b { width: 3.6rem; }
.tree ul { list-style: none; margin: 0 0 0 0.6rem; padding: 0; border-left: 1px solid #888; }
.tree li { margin: 0; padding: 0; }
.tree li::before { content: "─ "; color: #888; }
</style>"""
_ABOUT_GENES = (
    "A gene's head (blue) is read into a tree level by level, and each comparison takes the "
    "next column and constant of its tail (orange). Faded symbols are silent, but inherited. "
    "With quantile thresholds, = and > both read as > on a number, and ≠ and < as ≤."
)
_ABOUT_FORMULA_GENES = (
    "A gene is read into a tree level by level, through its head (blue) and on into its tail "
    "(orange), which holds only columns and numbers. Faded symbols are silent, but inherited. "
    "The rule fires where the genes add up to more than 0."
)

ExpressionNode = Expression | Term


def show(genome: Sequence[Gene | FormulaGene]) -> None:
    if isinstance(genome[0], FormulaGene):
        link = "+"
        st.caption(_ABOUT_FORMULA_GENES)
    else:
        link = "AND"
        st.caption(_ABOUT_GENES + lesson_links.link("genes"))
    st.html(_CSS + "".join(_gene_html(number, gene) for number, gene in enumerate(genome, 1)))
    st.caption(f"The genes' trees, joined by {link}, before they were simplified into the rule.")
    trees = [gene.tree for gene in genome if gene.tree is not None]
    st.html(f'<div class="tree">{_branch_html(link, trees) if trees else "true"}</div>')


def _gene_html(number: int, gene: Gene | FormulaGene) -> str:
    nodes = [] if gene.tree is None else _all_nodes(gene.tree)
    if isinstance(gene, FormulaGene):
        tail = list(gene.tail)
        n_read_in_tail = len(nodes) - len(gene.head)
    else:
        tail = [
            f"{subject_text(subject)}, {'gap' if value is None else constant_text(value)}"
            for subject, value in gene.tail
        ]
        n_read_in_tail = sum(isinstance(node, Test) for node in nodes)
    symbols = _symbols_html("head", gene.head, n_read=len(nodes))
    symbols += _symbols_html("tail", tail, n_read=n_read_in_tail)
    if not nodes:
        symbols += "<i>switched off</i>"
    return f'<div class="gene"><b>Gene {number}</b>{symbols}</div>'


def _symbols_html(css_class: str, symbols: Sequence[str], n_read: int) -> str:
    """Show a head or a tail. The symbols after the first `n_read` are faded."""
    spans = []
    for place, symbol in enumerate(symbols):
        classes = css_class if place < n_read else f"{css_class} silent"
        spans.append(f'<span class="{classes}">{escape(symbol)}</span>')
    return "".join(spans)


def _all_nodes(root: ExpressionNode) -> list[ExpressionNode]:
    return [root, *(node for child in _children(root) for node in _all_nodes(child))]


def _children(node: ExpressionNode) -> Sequence[ExpressionNode]:
    """A comparison is one symbol of a gene, even if it compares a formula, so it is a leaf."""
    return () if isinstance(node, Test) else children(node)


def _tree_html(node: ExpressionNode) -> str:
    if below := _children(node):
        name = node.sign if isinstance(node, Operation) else type(node).__name__.upper()
        return _branch_html(name, below)
    return escape(expression_text(node) if isinstance(node, Expression) else term_text(node))


def _branch_html(name: str, below: Sequence[ExpressionNode]) -> str:
    items = "".join(f"<li>{_tree_html(child)}</li>" for child in below)
    return f"<b>{name}</b><ul>{items}</ul>"
