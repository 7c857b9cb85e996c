"""Choosing what turns a weighted model's points into labels."""

import streamlit as st

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.metrics import METRICS
from mlcore.rules.editing import Draft
from mlcore.rules.ruleset import Decision
from mlcore.runs.editing.editor import RuleEditor
from pages.ui import controls, row_table, style
from pages.views.rules import edit_controls

_HELP = (
    "A threshold gives every label that is likely enough. GFM gives each row the labels with the "
    "best expected F1 for that row. Top k gives each row its k likeliest labels."
)


def _take_top(draft: Draft, k: int) -> None:
    draft.decide_by(Decision("top", k=k))


def show(editor: RuleEditor) -> None:
    tried, draft = editor.current, editor.draft
    in_force = tried.rules.decision
    k = in_force.k or draft.best_k(editor.objective)
    choices = [Decision()] * (draft.learned.decision == Decision())
    by_label_last = sorted(OBJECTIVES, key="macro_f1".__eq__)
    choices += [Decision(objective=name) for name in by_label_last]
    choices += [Decision("gfm"), Decision("top", k=k)]
    choices = list(dict.fromkeys([*choices, in_force]))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Decide by",
            choices,
            format_func=lambda choice: choice.title,
            help=_HELP,
            width=320,
            **edit_controls.value(editor, "decision", in_force, Draft.decide_by),
        )
        if in_force.by == "top":
            controls.number(
                "Labels for each row",
                edit_controls.key(editor, "top_k"),
                k,
                edit_controls.setting(editor, _take_top),
                min_value=1,
                max_value=len(tried.rules.labels),
                width=160,
            )
        part = row_table.choose_part(tried, "decision_part")
    models = {choice.title + " ✓" * (choice == in_force): draft.under(choice) for choice in choices}
    table = tried.decision_table(models, OBJECTIVES, part).round(3)
    losses = [name for name in OBJECTIVES if METRICS[name].is_loss]
    gains = [name for name in OBJECTIVES if name not in losses]
    best = f"background-color: {style.HELD_OUT}33"
    columns: dict = {"_index": st.column_config.TextColumn("Decision", width=260)}
    for name in OBJECTIVES:
        columns[name] = st.column_config.NumberColumn(METRICS[name].title, help=METRICS[name].help)
    st.dataframe(
        table.style.format(precision=3)
        .highlight_max([*gains], props=best)
        .highlight_min([*losses], props=best),
        column_config=columns,
        height="content",
        row_height=28,
    )
    st.caption(
        "Each column's best is shaded. The surer the rules are, the less the choice matters. "
        "Thresholds and the suggested k are tuned on training rows alone, and the rules stay as "
        "they are. Your choice is an edit: the Predict page and the downloads use it."
        + edit_controls.caution(editor)
    )
