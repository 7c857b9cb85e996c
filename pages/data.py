"""Was my file read right, and what is in it?"""

import streamlit as st

from pages.state import data_choice, session
from pages.state.visit import Failure
from pages.ui import safe_text, style
from pages.views.data import corrections, dependence, held_out, overview, source_picker

visit = session.visit()


def show_failure(failed: Failure) -> None:
    st.markdown("**That cannot be used as it is.** The current data and run are unchanged.")
    safe_text.show_error(failed.message)
    st.button(
        "Back to the current data", on_click=session.doing(data_choice.discard_failure, visit)
    )
    corrections.form(failed.origin, None)


def show_data() -> None:
    origin, data, split = visit.subject
    if sample := origin.sample:
        st.markdown(f"{sample.description} :gray[{sample.credit}]")
    else:
        overview.reading_line(data, [*origin.files.data, *origin.files.test])
    safe_text.show_notices(data.notices)
    views = {
        "Labels": lambda: overview.labels(data, split),
        "Label sets": lambda: overview.label_sets(data),
        "Dependence": lambda: dependence.show(data),
        "Rows": lambda: overview.rows(data, split),
        "Columns": lambda: overview.columns(data),
        "Corrections": lambda: corrections.form(origin, data.reading),
    }
    if sample and sample.true_rules:
        views["True rules"] = lambda: show_true_rules(sample.true_rules)
    style.tabs("data_view", views)


def show_true_rules(rules: list[str]) -> None:
    st.caption("The labels were made by these rules, with some noise. Can evolution find them?")
    st.code("\n".join(rules), language=None, wrap_lines=True)


controls, answer = st.columns([1, 3], gap="medium")
with controls:
    source_picker.sample_picker()
    source_picker.folder_picker()
    source_picker.data_uploader()
    source_picker.upload_picker()
    if visit.failure is None:
        held_out.controls()
        if st.button("Next: evolve rules", type="primary", width="stretch"):
            st.switch_page("pages/evolve.py")
with answer:
    if failed := visit.failure:
        show_failure(failed)
    else:
        show_data()
