import gc
import sys

from streamlit.testing.v1 import AppTest


def page():
    import weakref

    import streamlit as st

    from pages.ui import gone_widgets

    class Run:
        def start(self):
            st.session_state.clicks = st.session_state.get("clicks", 0) + 1

    runs = st.session_state.setdefault("runs", [])
    runs.append(weakref.ref(run := Run()))
    st.button("Start", key=f"start {len(runs)}", on_click=run.start)
    gone_widgets.forget()


def test_a_tab_lets_go_of_what_its_old_buttons_held(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # AppTest replaces it.
    tab = AppTest.from_function(page).run()
    for _ in range(6):
        tab.button[0].click().run()
    gc.collect()
    are_held = [run() is not None for run in tab.session_state.runs]
    assert (are_held[:3], are_held[-2:]) == ([False] * 3, [True] * 2)
    assert tab.session_state.clicks == 6
