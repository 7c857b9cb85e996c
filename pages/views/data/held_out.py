"""The choice of which rows are held out."""

from dataclasses import replace

import streamlit as st

from mlcore.data.dataset import Dataset
from mlcore.data.origin import Files
from mlcore.data.split_wording import about_copies
from mlcore.data.splits import as_dates
from mlcore.runs.subject import Subject
from pages.state import data_choice, session
from pages.state.correcting import Corrector
from pages.ui import controls
from pages.views.data import source_picker

# The ways to hold rows out.
RANDOM = "At random"
GROUP = "By group"
DATE = "By date"
FILE = "From a test file"


def show() -> None:
    subject = session.visit().subject
    if subject.data.given_test is not None:
        _show_test_file(subject)
        return
    way = _choose_way(_way_in_force(subject))
    if way == FILE:
        source_picker.test_uploader()
        return
    if way != RANDOM and not _choose_column(way, _columns_for(way, subject)):
        return
    percent = round(100 * subject.origin.share)
    st.slider(
        "Held-out share",
        min_value=0,
        max_value=data_choice.MOST_HELD_OUT_PERCENT,
        step=5,
        format="%d%%",
        **controls.showing("held_out_share", percent, session.doing(_take_share)),
    )
    if sentences := about_copies(subject.data, subject.split):
        st.caption(" ".join(sentences))


def _show_test_file(subject: Subject) -> None:
    st.markdown(f"**Held out:** the test file's {len(subject.split.test):,} rows.")
    origin = subject.origin
    if origin.files.test:
        without = replace(origin, files=Files(origin.files.data))
        remove = session.doing(data_choice.correct, session.visit(), without)
        st.button("Remove the test file", on_click=remove)


def _way_in_force(subject: Subject) -> str:
    if subject.by is None:
        return RANDOM
    return GROUP if as_dates(subject.by) is None else DATE


def _columns_for(way: str, subject: Subject) -> list[str]:
    """Return the columns that rows can be held out by, as groups or as dates."""
    kinds = subject.data.reading.kinds if subject.data.reading else {}
    dates = _date_columns(subject.data)
    if way == DATE:
        return [name for name in kinds if name in dates]
    # Numbers such as 2001 may be years or the codes of stores, so they are offered both ways.
    # To take them as codes, the files must be read again.
    return [
        name
        for name, kind in kinds.items()
        if name not in dates or (kind != "date" and subject.has_files)
    ]


def _date_columns(data: Dataset) -> set[str]:
    names = set()
    for frame in (data.X, data.aside):
        if frame is not None:
            bare = frame.copy(deep=False)
            bare.attrs = {}  # pandas would copy them for each column.
            names |= {str(name) for name, column in bare.items() if as_dates(column) is not None}
    return names


def _choose_way(in_force: str) -> str:
    """Return the way that is picked. Any but RANDOM takes effect once it has its column or file."""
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
    """Let the visitor pick one of some columns. Return whether rows are now held out by one."""
    if not names:
        st.caption(
            "No column suits this, so the held-out rows stay as they were. "
            "You can change a column's kind on the Columns tab."
        )
        return False
    subject = session.visit().subject
    is_in_force = subject.origin.by in names and way == _way_in_force(subject)
    chosen = subject.origin.by if is_in_force else None
    take = _take_column if way == DATE else _take_groups
    st.selectbox(
        "Date column" if way == DATE else "Group column",
        names,
        index=0 if chosen else None,  # Only a box that starts from None can be empty.
        placeholder="Choose a column",
        **controls.showing(source_picker.fresh(way), chosen, session.doing(take)),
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
