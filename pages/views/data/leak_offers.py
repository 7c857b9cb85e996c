"""One click to deal with a column that would flatter the rules, or rows that would mislead them."""

import streamlit as st

from mlcore.data.notices import Notice
from pages.state import session
from pages.state.correcting import Corrector
from pages.ui import safe_text
from pages.views.data import fields

_MOST_BUTTONS = 4


def show(corrector: Corrector) -> None:
    origin, data = corrector.visit.subject.origin, corrector.visit.subject.data
    if (reading := data.reading) is None:
        return
    group = reading.repeated_id
    can_hold_out = group not in (None, origin.by) and data.given_test is None and origin.share > 0
    leaks = list(reading.give_aways[:_MOST_BUTTONS])
    if group is not None and group in data.X and group not in leaks:
        leaks.append(group)
    offers = {
        f"Leave out {safe_text.literal(name)}": session.doing(corrector.leave_out, [name])
        for name in leaks
    }
    if len(every := reading.give_aways) > _MOST_BUTTONS:
        title = f"Leave out all {len(every):,} that give a label away"
        offers[title] = session.doing(corrector.leave_out, every)
    if can_hold_out:
        name = safe_text.literal(group)
        offers[f"Hold out by {name}"] = session.doing(corrector.hold_out_by, group)
        if group not in data.X:  # The reader then no longer warns of it.
            st.caption(f"Some held-out rows still have the same {name} as training rows.")
    for notice in data.notices:
        if isinstance(notice, Notice) and notice.option == "item" and notice.column is not None:
            title = f"Join the rows of each {safe_text.literal(notice.column)}"
            offers[title] = session.doing(corrector.choose_item, notice.column)
    if offers:
        with st.container(horizontal=True, gap="xsmall"):
            for title, take in offers.items():
                st.button(title, fields.key(corrector, title), on_click=take)
