"""Taking a model away as SQL for a database."""

import streamlit as st

from mlcore.rules.codegen.sql.dialects.by_name import DATABASES
from mlcore.rules.exports import export, obstacle
from mlcore.rules.files.model_file import SavedModel
from mlcore.support.errors import DataError
from pages.ui import controls, safe_text

_DIALECTS = {database.title: name for name, database in DATABASES.items()}


def offer(saved: SavedModel, probabilities: bool) -> None:
    obstacles = [obstacle(saved.rules, "sql", dialect, probabilities) for dialect in DATABASES]
    with st.form("sql", border=False):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            is_wanted = st.form_submit_button("SQL", width=90, disabled=all(obstacles))
            note = st.empty()
        if all(obstacles):
            with note:
                safe_text.show_notices([str(obstacles[0])])
            return
        note.caption("One SELECT that predicts. Store numbers without units, and gaps as NULL.")
        with st.container(horizontal=True):
            title = st.selectbox("Database", list(_DIALECTS), None, placeholder="Choose yours")
            table = st.text_input("The table that the SQL reads", placeholder="data") or "data"
        ids = ", ".join(map(safe_text.literal, saved.id_columns))
        why = "A database returns rows in any order, so join the labels to your table by an id."
        keep = saved.id_columns if ids and st.checkbox(f"Keep {ids}", True, help=why) else ()
        if not is_wanted:
            return
        try:
            if title is None:
                raise DataError("Choose your database first.")
            sql = export(
                saved.rules,
                "sql",
                table,
                dialect=_DIALECTS[title],
                keep=keep,
                probabilities=probabilities,
            )
            controls.send("rules.sql", sql.encode())
        except DataError as error:
            with note:
                safe_text.show_error(error)
