"""Taking a model away."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from mlcore.rules.exports import export, obstacle
from mlcore.rules.model_file import SavedModel
from mlcore.runs import recipe
from mlcore.runs.editor import RuleEditor
from mlcore.runs.run import Run
from pages.views.shared import html_report


def menu(source: Run | SavedModel, editor: RuleEditor) -> None:
    """Offer the files. Those that describe a run need one."""
    run = source if isinstance(source, Run) else None
    tried, rules = editor.current, editor.current.rules
    with st.popover("Download", icon=":material/download:"), st.container(width=460):
        if isinstance(source, Run):
            saved = source.history.saved_model(rules, editor.generation)
        else:
            saved = replace(source, rules=rules)
        _offer("Model", "model.json", saved.to_json, "For the Predict page and for scripts.")
        if run:
            write = partial(html_report.write, run, editor, tried)
            _offer("Report", "report.html", write, "One page: data, settings, scores and rules.")
        _offer(
            "Text", "rules.txt", partial(export, rules, "text"), "The rules as they are printed."
        )
        _offer("Table", "rules.csv", partial(export, rules, "csv"), "For a spreadsheet.")
        if run:
            write = partial(recipe.write, run, editor)
            _offer("Recipe", "repeat_run.py", write, "Python that repeats the run, without edits.")
        purpose = "A module that predicts, and needs no packages."
        write = partial(export, rules, "python")
        _offer("Python", "rules.py", write, purpose, obstacle(rules, "python"))
        sql = st.container()
        table = st.text_input("The table that the SQL reads", placeholder="data") or "data"
        with sql:
            write = partial(export, rules, "sql", table)
            purpose = (
                "One SELECT that predicts. Its table must store numbers as numbers, without "
                "units, and gaps as NULL."
            )
            _offer("SQL", "rules.sql", write, purpose, obstacle(rules, "sql"))


def _offer(
    title: str,
    name: str,
    build: Callable[[], str | bytes],
    purpose: str,
    refusal: str | None = None,
) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.download_button(
            title,
            partial(content, name, build),
            name,
            on_click="ignore",
            width=90,
            disabled=bool(refusal),
        )
        st.caption(refusal or purpose)


def content(name: str, build: Callable[[], str | bytes]) -> bytes:
    """Build a file. Excel reads a CSV as UTF-8 only if it starts with a byte order mark."""
    built, encoding = build(), "utf-8-sig" if name.endswith(".csv") else "utf-8"
    return built if isinstance(built, bytes) else built.encode(encoding)
