"""Scores for each label, and one label's rules and uncovered rows."""

import numpy as np
import pandas as pd
import streamlit as st

from mlcore.runs.editor import RuleEditor
from mlcore.support.messages import counted
from pages.ui import row_table, rule_html, style

_HELP = {
    "rows": "How many rows have the label.",
    "precision": "Of the rows that are given the label, the share that have it.",
    "recall": "Of the rows that have the label, the share that are given it.",
    "f1": "Balances precision and recall.",
}


def show(editor: RuleEditor) -> None:
    tried, rules = editor.current, editor.current.rules
    listing, detail = st.columns([2, 3], gap="medium")
    with listing:
        part = row_table.choose_part(tried, "label_part")
        table = tried.label_table(part)
        table["rows"] = table.tp + table.fn
        commonest_first = np.argsort(-tried.truth.sum(axis=0), kind="stable")
        picked = st.dataframe(
            table[[*_HELP, "rules"]].iloc[commonest_first],
            column_config={
                name: st.column_config.NumberColumn(
                    name.replace("f1", "F1"),
                    help=text,
                    format="%d" if name == "rows" else style.SCORE_FORMAT,
                )
                for name, text in _HELP.items()
            },
            key=f"labels_{hash(rules.labels)}",
            on_select="rerun",
            selection_mode="single-row-required",
        )
    place = commonest_first[next(iter(picked.selection.rows), 0)]
    label = rules.labels[place]
    tp, fp, fn, tn = table[["tp", "fp", "fn", "tn"]].to_numpy()[place]
    votes, uncovered = rules.votes[label], tried.uncovered(label, part)
    with detail:
        needs = f" needs {rules.pass_marks[place]} points, and" if rules.pass_marks else ""
        if rules.ranks_labels:
            needs = f" starts from {rules.starts[place]} points, and"
        st.html(f"{rule_html.chip(rules, label)}{needs} has {counted(len(votes), 'rule')}.")
        st.table(
            pd.DataFrame(
                {
                    "Given the label": [f"{tp:,} right", counted(fp, "false alarm")],
                    "Not given it": [f"{fn:,} missed", f"{tn:,} right"],
                },
                ["Rows that have it", "Rows that lack it"],
            )
        )
        st.html(rule_html.rule_list(rules, votes, most=50))
        st.markdown(
            f"**Have the label, but meet no rule for it:** {counted(len(uncovered), 'row')}"
        )
        if len(uncovered):
            row_table.show(tried, uncovered, [rules[place] for place in votes])
