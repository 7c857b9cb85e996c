"""Taking a model away as SQL for a database."""

import re

import streamlit as st

from mlcore.data.dataset import Dataset
from mlcore.data.reading.screening import IDENTIFIER, NAME, ROW_NUMBER
from mlcore.rules.codegen.sql.dialects import DATABASES, find_dialect
from mlcore.rules.exports import export, obstacle
from mlcore.rules.ruleset import RuleSet
from mlcore.support.errors import DataError
from pages.ui import controls, safe_text

_DIALECTS = {find_dialect(name).title: name for name in (None, *DATABASES)}
_NO_HEADING = re.compile(r"column_\d+|Unnamed: .*")


def offer(rules: RuleSet, data: Dataset | None) -> None:
    able = [title for title, dialect in _DIALECTS.items() if not obstacle(rules, "sql", dialect)]
    keep = [name for name in id_columns(data) if name not in rules.labels]
    with st.form("sql", border=False):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            is_wanted = st.form_submit_button("SQL", width=90, disabled=not able)
            note = st.empty()
        if not able:
            with note:
                safe_text.show_notices([str(obstacle(rules, "sql", "duckdb"))])
            return
        does = f"keeps {', '.join(map(safe_text.literal, keep))}" if keep else "predicts"
        note.caption(
            f"One SELECT that {does}. Store numbers as numbers, without units, and gaps as NULL."
        )
        with st.container(horizontal=True):
            titles = list(_DIALECTS)
            dialect = _DIALECTS[st.selectbox("Database", titles, titles.index(able[0]))]
            table = st.text_input("The table that the SQL reads", placeholder="data") or "data"
        if is_wanted:
            try:
                controls.send(
                    "rules.sql", export(rules, "sql", table, dialect=dialect, keep=keep).encode()
                )
            except DataError as error:
                with note:
                    safe_text.show_error(error)


def id_columns(data: Dataset | None) -> list[str]:
    """The columns that say what a row is about. A table would lack one that had no heading."""
    if data is None or (reading := data.reading) is None:
        return []
    found = [n for n, why in reading.left_out.items() if why in (ROW_NUMBER, IDENTIFIER, NAME)]
    found += filter(None, [reading.label_options.get("item"), reading.repeated_id])
    return [name for name in dict.fromkeys(found) if not _NO_HEADING.fullmatch(name)]
