"""The choice of which rows are held out."""

from dataclasses import replace

import streamlit as st

from mlcore.data.dataset import Dataset
from mlcore.data.origin import Files
from mlcore.data.split_wording import about_copies
from mlcore.data.splits import as_dates
from pages.state import data_choice, session
from pages.state.correcting import Corrector
from pages.ui import controls as widgets
from pages.views.data import source_picker

RANDOM, GROUP, DATE, FILE = "At random", "By group", "By date", "From a test file"


def controls() -> None:
    visit = session.visit()
    origin, data = visit.subject.origin, visit.subject.data
    if data.given_test is not None:
        st.markdown(f"**Held out:** the test file's {len(visit.subject.split.test):,} rows.")
        if origin.files.test:
            without = replace(origin, files=Files(origin.files.data))
            remove = session.doing(data_choice.correct, visit, without)
            st.button("Remove the test file", on_click=remove)
        return
    by = visit.subject.by
    way = _choose_way(RANDOM if by is None else GROUP if as_dates(by) is None else DATE)
    if way == FILE:
        source_picker.test_uploader()
        return
    if way != RANDOM and not _choose_column(way, _columns_for(way, data)):
        return
    st.slider(
        "Held-out share",
        0,
        50,
        step=5,
        format="%d%%",
        **widgets.showing("held_out_share", round(100 * origin.share), session.doing(_take_share)),
    )
    if sentences := about_copies(data, visit.subject.split):
        st.caption(" ".join(sentences))


def _columns_for(way: str, data: Dataset) -> list[str]:
    kinds = data.reading.kinds if data.reading else {}
    dates = set()
    for frame in (data.X, data.aside):
        if frame is not None:
            bare = frame.copy(deep=False)
            bare.attrs = {}  # pandas would copy them for each column.
            dates |= {name for name, column in bare.items() if as_dates(column) is not None}
    if way == DATE:
        return [name for name in kinds if name in dates]
    # Numbers such as 2001 may be years or the codes of stores, so they are offered both ways.
    can_be_codes = session.visit().subject.has_files
    return [n for n, kind in kinds.items() if n not in dates or (kind != "date" and can_be_codes)]


def _choose_way(in_force: str) -> str:
    """A way that needs a column or a file is only the widget's value until that has come too."""
    ways = [RANDOM, GROUP, DATE]
    if session.visit().subject.has_files:
        ways.append(FILE)
    key = source_picker.fresh("held_out_way")

    def take() -> None:
        if st.session_state.get(key) == RANDOM and in_force != RANDOM:
            _take_column(None)

    return st.selectbox(
        "Held-out rows",
        ways,
        ways.index(in_force),
        help="Training never sees these rows, so they show how rules do on new ones. At random "
        "keeps each label's share. By group keeps, say, one customer's rows on one side. By date "
        "holds out the latest rows, by a date or a year. "
        "Cross-validation and Compare follow the same choice.",
        key=key,
        on_change=session.doing(take),
        persist_state="session",
    )


def _choose_column(way: str, names: list[str]) -> bool:
    """Return whether rows are held out by one of these columns."""
    if not names:
        st.caption(
            "No column suits this, so the held-out rows stay as they were. "
            "You can change a column's kind on the Columns tab."
        )
        return False
    subject = session.visit().subject
    is_this_way = (as_dates(subject.by) is not None) == (way == DATE)
    chosen = subject.origin.by if subject.origin.by in names and is_this_way else None
    take = _take_column if way == DATE else _take_groups
    st.selectbox(
        "Date column" if way == DATE else "Group column",
        names,
        0 if chosen else None,
        placeholder="Choose a column",
        **widgets.showing(source_picker.fresh(way), chosen, session.doing(take)),
    )
    if chosen is None:
        st.caption("Until you choose one, the held-out rows stay as they were.")
    elif chosen in subject.data.X:
        st.caption("Rules may use this column, though new rows will have other values in it.")
    elif subject.has_files:
        st.caption("No rule uses it, unless you remove it from **Columns to leave out**.")
    return chosen is not None


def _take_share(percent: int) -> None:
    visit = session.visit()
    data_choice.hold_out(visit, percent / 100, visit.subject.origin.by)


def _take_groups(name: str | None) -> None:
    if name is None:
        _take_column(None)
    else:
        Corrector.of(session.visit()).hold_out_by(name)


def _take_column(name: str | None) -> None:
    visit = session.visit()
    data_choice.hold_out(visit, visit.subject.origin.share, name)
