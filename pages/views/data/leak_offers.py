"""One click to deal with a column that would flatter the rules, or rows that would mislead them."""

from collections.abc import Callable

import streamlit as st

from mlcore.data.dataset import Reading
from mlcore.data.notices import Notice
from pages.state import session
from pages.state.correcting import Corrector
from pages.ui import safe_text
from pages.views.data import fields

_MOST_BUTTONS = 4  # For single columns. With more, one button leaves them all out.

LeakButtons = dict[str, Callable[[], None]]
"""Buttons' callbacks, by their titles."""


def show(corrector: Corrector) -> None:
    subject = corrector.visit.subject
    data = subject.data
    if data.reading is None:
        return
    offers = _offers_to_leave_out(corrector, data.reading)

    # An id that several rows share flatters the score, unless those rows stay on one side.
    shared_id = data.reading.repeated_id
    can_hold_out = data.given_test is None and subject.origin.share > 0
    if can_hold_out and shared_id not in (None, subject.origin.by):
        name = safe_text.literal(shared_id)
        offers[f"Hold out by {name}"] = session.doing(corrector.hold_out_by, shared_id)
        if shared_id not in data.X:  # The reader then no longer warns of it.
            st.caption(f"Some held-out rows still have the same {name} as training rows.")

    for notice in data.notices:
        if isinstance(notice, Notice) and notice.option == "item" and notice.column is not None:
            title = f"Join the rows of each {safe_text.literal(notice.column)}"
            offers[title] = session.doing(corrector.choose_item, notice.column)
    if offers:
        with st.container(horizontal=True, gap="xsmall"):
            for title, take in offers.items():
                st.button(title, fields.key(corrector, title), on_click=take)


def _offers_to_leave_out(corrector: Corrector, reading: Reading) -> LeakButtons:
    leaks = list(reading.give_aways[:_MOST_BUTTONS])
    if reading.repeated_id is not None and reading.repeated_id in corrector.visit.subject.data.X:
        leaks.append(reading.repeated_id)
    offers: LeakButtons = {
        f"Leave out {safe_text.literal(name)}": session.doing(corrector.leave_out, [name])
        for name in leaks
    }
    if len(reading.give_aways) > _MOST_BUTTONS:
        title = f"Leave out all {len(reading.give_aways):,} that give a label away"
        offers[title] = session.doing(corrector.leave_out, reading.give_aways)
    return offers
