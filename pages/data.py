"""Was my file read right, and what is in it?"""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mlcore.data.dataset import Dataset
from mlcore.metrics import target_of
from mlcore.support.errors import DataError
from pages.state import data_choice, first_visit, launch, parameters, run_control, session
from pages.state.correcting import Corrector
from pages.ui import safe_text, style
from pages.views.data import (
    dependence,
    held_out,
    overview,
    reading_tabs,
    source_picker,
    welcome,
)
from pages.views.shared import evolve_button

Views = dict[str, Callable[[], None]]
"""What each tab draws, by its title."""

visit = session.visit()


def show_files() -> None:
    """Show the tabs of data that has its files, so that its reading can be corrected."""
    corrector = Corrector.of(visit)
    try:
        _ = corrector.glance
    except DataError:  # The files cannot even be opened, so no control would help.
        if not visit.refused:
            raise
        reading_tabs.refusal(visit)
        return
    if sample := corrector.origin.sample:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(f"{sample.description} :gray[{sample.credit}]")
            if sample.true_rules:
                with st.popover("True rules"):
                    show_true_rules(sample.true_rules)
    views: Views = {
        "Labels": partial(reading_tabs.labels, corrector),
        "Columns": partial(reading_tabs.columns, corrector),
    }
    views |= views_of_the_labels()
    # With their digest in the key, other files open on the first tab.
    style.tabs(f"data_view {corrector.files_digest}", views)


def show_table_alone() -> None:
    data = visit.subject.data
    st.caption(
        "This table came with a shared, imported or updated run, without the file that it was "
        "read from. You can learn from it, but you can't change its labels or columns."
    )

    def columns() -> None:
        overview.columns(data)
        overview.rows(data, visit.subject.split)

    views: Views = {"Labels": partial(overview.label_counts, data), "Columns": columns}
    views |= views_of_the_labels()
    style.tabs("table_view", views)


def views_of_the_labels() -> Views:
    """Return the tabs that only look at the data, and correct nothing."""
    views: Views = {}
    # One label, a class or a grade has no combinations to show.
    if target_of(visit.subject.data.Y) == "labels":
        views["Label sets"] = partial(unless_refused, overview.label_sets)
        views["Dependence"] = partial(unless_refused, dependence.show)
    views["Suspect labels"] = partial(unless_refused, show_suspects)
    return views


def show_suspects(data: Dataset) -> None:
    # That view needs the learners, which the first page must not wait for.
    launch.import_learners()
    from pages.views.data import suspects

    suspects.show(data)


def offer_newer_upload() -> None:
    if not visit.refused and (newer := data_choice.newer_upload(visit)):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                ":orange[This is the data that the run learned from.] You have changed it since.",
                width="content",
            )
            take = session.doing(data_choice.take_stored, visit, newer.key)
            st.button("Use the latest", on_click=take)


def unless_refused(view: Callable[[Dataset], None]) -> None:
    if visit.refused:
        reading_tabs.refusal(visit)
    else:
        view(visit.subject.data)


def show_true_rules(rules: list[str]) -> None:
    st.caption("The labels were made by these rules, with some noise. Can evolution find them?")
    st.code("\n".join(rules), language=None, wrap_lines=True)


def offer_recommended_settings() -> None:
    """Point out unusual settings. They may be left over from other data, or from an opened run."""
    recommended = parameters.ChosenSettings()
    if visit.chosen != recommended:
        safe_text.show_caption([f"It will use {parameters.settings_text(visit.chosen)}."])
        reset = session.doing(run_control.choose_settings, visit, recommended)
        st.button("Use the recommended settings", on_click=reset, width="stretch")


is_newcomer = first_visit.is_newcomer(visit)
with st.container():  # It stays when the welcome goes, so that what is below is not built anew.
    if is_newcomer:
        welcome.show()
controls, answer = st.columns([1, 3], gap="medium")
with controls:
    source_picker.sample_picker()
    source_picker.folder_picker()
    source_picker.data_uploader()
    source_picker.upload_picker()
    if visit.refused is None:
        with st.container(key="onward"):
            held_out.show()
            evolve_button.show(type="secondary" if is_newcomer else "primary", width="stretch")
            offer_recommended_settings()
with answer:
    if visit.refused or visit.subject.has_files:
        offer_newer_upload()
        show_files()
    else:
        show_table_alone()
