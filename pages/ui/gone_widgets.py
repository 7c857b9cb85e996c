"""Freeing what the widgets that have left the page still hold.

Streamlit keeps every widget's callback for as long as its tab lives. Ours hold a run, a version of
its rules or a table, so a tab would keep in memory all that it had ever shown.
"""

from contextlib import suppress
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

_EARLIER = "the widgets after each of the last drawings"
# A click may come late, so a widget stays until this many drawings have lacked it.
_N_DRAWINGS = 2


def forget() -> None:
    """Call this at the end of a whole drawing."""
    context: Any = get_script_run_ctx()
    # These names are private to Streamlit. If they change, a test says so, and users only lose
    # memory.
    with suppress(AttributeError):
        widgets = context.session_state._state._new_widget_state.widget_metadata
        earlier = st.session_state.setdefault(_EARLIER, [])
        if len(earlier) == _N_DRAWINGS:
            for widget_id, record in earlier.pop(0).items():
                if widgets.get(widget_id) is record:  # Drawing a widget makes a new record of it.
                    del widgets[widget_id]
        earlier.append(widgets.copy())
