"""The rules as text, as a table and as matrices, behind one set of filters."""

from functools import partial

import pandas as pd
import streamlit as st

from mlcore.evaluation.inspection import FEW_ROWS, PART_NAMES, Inspection, find_rules
from mlcore.runs.editor import RuleEditor
from pages.state import session
from pages.ui import controls, rule_html, safe_text, style
from pages.views.rules import edit_controls, rule_charts, rule_detail

LISTED, CHARTED = 300, 25
ORDERS = ("rule number", "coverage", "precision", "lift", "size")
_MEANINGS = {
    "coverage": "How many of the {} rows meet the rule.",
    "precision": "Of the {} rows that meet the rule, the share that it is right about. A weighted "
    "rule is judged by its vote on the label that you filter by, or else by its strongest.",
    "recall": "Of the {} rows that the rule's THEN is true of, the share that meet the rule.",
    "lift": "The precision on {} rows, as a multiple of what a guess would have.",
}


def text(editor: RuleEditor) -> None:
    rules = editor.current.rules
    if places := _filtered(editor):
        st.html(rule_html.whole(rules, places, LISTED))


def table(editor: RuleEditor) -> None:
    if not (places := _filtered(editor)):
        return
    visit, tried = session.visit(), _judged(editor)
    if visit.selected not in places:
        visit.selected = places[0]
    shown, settings = _columns(tried)
    key = edit_controls.key(editor, f"table_{hash(tuple(places))}")

    def select() -> None:
        visit.selected = places[st.session_state[key].selection.rows[0]]

    st.caption("Tick a rule to question it, or to edit it." + edit_controls.caution(editor))
    st.dataframe(
        shown.iloc[places],
        height=min(38 + 30 * len(places), 190),
        row_height=30,
        hide_index=False,
        column_config=settings,
        placeholder="",
        key=key,
        on_select=select,
        selection_mode="single-row-required",
        selection_default={"selection": {"rows": [places.index(visit.selected)]}},
    )
    rule_detail.show(editor, tried, visit.selected)


def overview(editor: RuleEditor) -> None:
    if not (places := _filtered(editor)):
        return
    if len(places) > CHARTED:
        st.caption(f"The first {CHARTED} of {len(places):,} rules. Filter or sort to see others.")
    style.chart(rule_charts.matrix(editor.current.rules, places[:CHARTED]))
    st.markdown(
        "**Overlap**: of the training rows that meet the rule on the left, the share that meet the "
        "rule on top too."
    )
    style.chart(rule_charts.overlap(editor.current, places[:CHARTED]))


def _filtered(editor: RuleEditor) -> list[int]:
    """Show the filters, and return the places of the rules that pass them, in order."""
    rules, wanted = editor.rules, session.visit().rule_filter
    features = [column.name for column in rules.used_columns]
    wanted.label = wanted.label if wanted.label in rules.labels else None
    wanted.feature = wanted.feature if wanted.feature in features else None

    def common(name: str) -> dict:
        shown = controls.showing(
            f"find_{name}", getattr(wanted, name), partial(setattr, wanted, name)
        )
        return shown | {"label_visibility": "collapsed", "placeholder": f"Any {name}"}

    with st.container(horizontal=True):
        st.selectbox("Label", rules.labels, None, **common("label"))
        st.selectbox("Feature", features, None, **common("feature"))
        st.text_input("Text", **common("text"))
        order = st.selectbox(
            "Order",
            ORDERS,
            format_func="Sort by {}".format,
            key="order",
            label_visibility="collapsed",
            persist_state="session",
        )
        edit_controls.new_rule(editor)
    places, tried = find_rules(rules, **vars(wanted)), _judged(editor)
    if not places:
        st.markdown(
            "No rule passes these filters."
            if len(rules)
            else f"There are no rules at this size. {rule_html.WHY_NONE}"
        )
    elif order != ORDERS[0]:
        column = "conditions" if order == "size" else f"{tried.parts[0]}_{order}"
        ordered = (
            tried.rule_table[column]
            .iloc[places]
            .sort_values(ascending=order == "size", kind="stable")
        )
        places = [number - 1 for number in ordered.index]
    return places


def _judged(editor: RuleEditor) -> Inspection:
    return editor.current.about(session.visit().rule_filter.label)


def _columns(tried: Inspection) -> tuple[pd.DataFrame, dict]:
    config = st.column_config
    figures, first = tried.rule_table, tried.parts[0]
    marks = [
        ", ".join(filter(None, (warning, "edited" * rule.edited)))
        for warning, rule in zip(figures.warning, tried.rules, strict=True)
    ]
    shown = figures[["if", "then"]].assign(note=marks)
    # The grid would cut a long text silently, even in the middle of a number.
    for name, longest in (("if", 38), ("then", 18)):
        shown[name] = [safe_text.shortened(text, longest) for text in shown[name]]
    settings = {
        "_index": config.NumberColumn("#", width=40),
        "if": config.TextColumn("IF", width=260),
        "then": config.TextColumn("THEN", width=130),
        "note": config.TextColumn(
            width=100,
            help=f"Marks a rule that is edited, rests on under {FEW_ROWS} training rows, or is "
            "clearly less precise on held-out rows.",
        ),
        "interval": config.TextColumn(
            "95% interval", width=85, help="Where the true precision probably lies."
        ),
    }
    for part in tried.parts:
        for name, meaning in _MEANINGS.items():
            if name != "lift" or part == first:
                shown[f"{part}_{name}"] = figures[f"{part}_{name}"]
                title = "rows" if name == "coverage" else name
                settings[f"{part}_{name}"] = config.NumberColumn(
                    f"{PART_NAMES[part]} {title}"
                    if name == "coverage"
                    else f"tr. {title}"
                    if part != first
                    else title,
                    width={"coverage": 90, "precision": 80}.get(name, 55),
                    help=meaning.format(PART_NAMES[part]),
                    format={"coverage": "%d", "lift": "%.1f"}.get(name, "%.2f"),
                )
            if (part, name) == (first, "precision"):
                bounds = zip(figures[f"{part}_low"], figures[f"{part}_high"], strict=True)
                shown["interval"] = [f"{a:.2f}–{b:.2f}" if a < b else "" for a, b in bounds]
    return shown.drop(columns=[] if any(marks) else "note"), settings
