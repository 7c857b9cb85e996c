"""Deleting something after a confirmation that names it, and bringing it back."""

from collections.abc import Sequence

import streamlit as st

from mlcore.runs.storage.desk import NOUNS
from mlcore.runs.storage.entries import Entry
from mlcore.runs.storage.owner_folder import TRASH_DAYS
from mlcore.runs.stored import Stored
from mlcore.support.messages import counted, some
from pages.state import deleting, session
from pages.ui import safe_text

MOST_NAMED = 20  # More would push the button out of the window.
# A list with more entries than this scrolls, within so many pixels.
MOST_UNSCROLLED, SCROLLED_HEIGHT = 6, 300


def confirmation(verb: str, title: str, things: Sequence[Entry | Stored], consequence: str) -> None:
    """Show a button with a `title`, which asks whether to `verb` some things, and deletes them."""
    ids = [thing.id for thing in things]
    key = f"delete {hash(tuple(ids))}"
    with st.popover(title, key=key, disabled=not things), st.container(width=420):
        if things:
            st.text(f"{verb} {some([thing.title for thing in things], MOST_NAMED)}?")
            st.caption(f"{consequence} For {TRASH_DAYS} days, the Runs page can bring it back.")
            on_click = session.doing(deleting.delete, session.visit(), ids)
            st.button(f"Yes, {verb.lower()}", f"{key} now", type="primary", on_click=on_click)


def undo_line() -> None:
    """Offer to bring back what the tab has just deleted, if anything."""
    visit = session.visit()
    if deletion := visit.deletion:
        with st.container(horizontal=True, vertical_alignment="center", key="deleted"):
            st.text(f"Deleted {some([entry.title for entry in deletion.entries])}.")
            st.button("Undo delete", on_click=session.doing(deleting.undo, visit, deletion))


def listing() -> None:
    """List what was deleted lately, if anything was."""
    visit = session.visit()
    if not (entries := visit.gate.trash()):
        return
    with st.popover("Recently deleted", key="trash"), st.container(width=460):
        st.caption(f"These can be restored for {TRASH_DAYS} days after they were deleted.")
        scrolls = len(entries) > MOST_UNSCROLLED
        with st.container(
            height=SCROLLED_HEIGHT if scrolls else "content", border=False, gap="xsmall"
        ):
            for entry in entries:
                _show_entry(entry)
        ids = [entry.id for entry in entries]
        st.button(
            f"Delete {counted(len(ids), 'item')} for good",
            f"empty {hash(tuple(ids))}",
            help="This cannot be undone.",
            on_click=session.doing(deleting.empty_trash, visit, ids),
        )


def _show_entry(entry: Entry) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(f"{safe_text.literal(entry.title)} :gray[{NOUNS.get(entry.kind, entry.kind)}]")
        restore = session.doing(deleting.restore, session.visit(), entry.id)
        st.button("Restore", f"restore {entry.id}", on_click=restore)
