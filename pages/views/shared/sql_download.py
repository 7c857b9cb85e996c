"""The form in the Download menu that writes a model as SQL for a database."""

import streamlit as st

from mlcore.rules.codegen.sql.dialects.by_name import DATABASES
from mlcore.rules.exports import export, obstacle
from mlcore.rules.files.model_file import SavedModel
from mlcore.support.errors import DataError
from pages.ui import controls, safe_text

# In pixels. All the menu's buttons are this wide, so that their captions line up.
BUTTON_WIDTH = 90
_DIALECT_BY_TITLE = {database.title: name for name, database in DATABASES.items()}


def offer(saved: SavedModel, probabilities: bool) -> None:
    obstacles = [obstacle(saved.rules, "sql", dialect, probabilities) for dialect in DATABASES]
    is_impossible = all(obstacles)
    with st.form("sql", border=False):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            was_pressed = st.form_submit_button("SQL", width=BUTTON_WIDTH, disabled=is_impossible)
            beside_button = st.empty()
        if is_impossible:
            with beside_button:
                safe_text.show_notices([str(obstacles[0])])
            return
        beside_button.caption(
            "One SELECT that predicts. Store numbers without units, and gaps as NULL."
        )
        with st.container(horizontal=True):
            titles = list(_DIALECT_BY_TITLE)
            database = st.selectbox("Database", titles, index=None, placeholder="Choose yours")
            table = st.text_input("The table that the SQL reads", placeholder="data") or "data"
        kept_columns = _ask_to_keep_ids(saved)
        if not was_pressed:
            return
        try:
            if database is None:
                raise DataError("Choose your database first.")
            sql = export(
                saved.rules,
                "sql",
                table,
                dialect=_DIALECT_BY_TITLE[database],
                keep=kept_columns,
                probabilities=probabilities,
            )
        except DataError as error:
            with beside_button:
                safe_text.show_error(error)
        else:
            controls.send("rules.sql", sql.encode())


def _ask_to_keep_ids(saved: SavedModel) -> tuple[str, ...]:
    if not saved.id_columns:
        return ()
    names = ", ".join(map(safe_text.literal, saved.id_columns))
    why = "A database returns rows in any order, so join the labels to your table by an id."
    return tuple(saved.id_columns) if st.checkbox(f"Keep {names}", value=True, help=why) else ()
