"""The choice of which rows are held out."""

from dataclasses import replace

import streamlit as st

from mlcore.data.origin import Files
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError
from pages.state import data_choice, session
from pages.ui import safe_text
from pages.views.data import source_picker

RANDOM, GROUP, DATE, FILE = "At random", "By group", "By date", "From a test file"


def controls() -> None:
    origin, data, split = session.visit().subject
    if data.given_test is not None:
        st.markdown(f"**Held-out rows:** the {len(split.test):,} of the test file.")
        if origin.files.test:
            without = replace(origin, files=Files(origin.files.data))
            st.button("Remove the test file", on_click=source_picker.attempting(without))
        return
    kinds = data.reading.kinds if data.reading else {}
    ways = [RANDOM, GROUP, DATE, FILE]
    way = st.selectbox(
        "Held-out rows",
        ways,
        ways.index(RANDOM if origin.by is None else DATE if kinds[origin.by] == "date" else GROUP),
        help="Training never sees these rows, so they show how rules do on new ones. At random "
        "keeps each label's share. By group keeps, say, one customer's rows on one side. By date "
        "holds out the latest rows.",
        key=source_picker.fresh("held_out_way"),
        persist_state="session",
    )
    if way == FILE:
        source_picker.test_uploader()
        return
    by = None
    if way != RANDOM:
        names = [name for name, kind in kinds.items() if (kind == "date") == (way == DATE)]
        if not names:
            st.caption("No column is of that kind, so nothing changed. Set one under Columns.")
            return
        by = st.selectbox(
            "Date column" if way == DATE else "Group column",
            names,
            names.index(origin.by) if origin.by in names else None,
            placeholder="Choose a column",
            key=source_picker.fresh(f"held_out_{way}"),
            persist_state="session",
        )
        if by is None:
            st.caption("Until you choose one, the held-out rows stay as they were.")
            return
    percent = st.slider(
        "Held-out share",
        0,
        50,
        round(100 * origin.share),
        step=5,
        format="%d%%",
        key=source_picker.fresh("held_out_share"),
    )
    if (percent / 100, by) != (origin.share, origin.by):
        origin = replace(origin, share=percent / 100, by=by)
        try:
            data_choice.use(session.visit(), Subject(origin, data, origin.split(data)))
        except DataError as error:
            safe_text.show_error(error)
        else:
            st.rerun()
