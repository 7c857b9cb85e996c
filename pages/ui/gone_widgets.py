"""Freeing what the widgets that have left the page still hold.

Streamlit keeps every widget's callback for as long as its tab lives. Ours hold a run, a version of
its rules or a table, so a tab would keep in memory all that it had ever shown.
"""

from contextlib import suppress
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

_GONE = "widgets that the last drawing lacked"


def forget() -> None:
    """Call this at the end of a whole drawing. A widget outlives one, as a click may come late."""
    context: Any = get_script_run_ctx()
    # These names are private to Streamlit. If they change, a test says so, and users only lose
    # memory.
    with suppress(AttributeError):
        known = context.session_state._state._new_widget_state.widget_metadata
        gone = set(known) - context.shared.widget_ids_this_run.snapshot()
        for widget_id in gone & st.session_state.get(_GONE, set()):
            known.pop(widget_id, None)
        st.session_state[_GONE] = gone
