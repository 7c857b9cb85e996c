"""What the controls that correct a reading share: their keys, and how they hand over a value."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from pages.state import session
from pages.state.correcting import Corrector
from pages.ui import controls


def key(corrector: Corrector, name: str) -> str:
    """Return a widget's key, which is the same for as long as the files are.

    So after a correction an open list stays open, and no click is lost.
    """
    return f"correct {corrector.files_digest} {name}"


def showing(
    corrector: Corrector, name: str, value: Any, take: Callable[[Any], object]
) -> dict[str, Any]:
    """Return the options of a widget that shows `value`, and hands a new one to an action."""
    return controls.showing(key(corrector, name), value, session.doing(take))


def option(corrector: Corrector, name: str, empty: Any = None) -> dict[str, Any]:
    """Do the same for one of the reader's options, on which no other depends.

    `empty` is what the widget shows while that option is not chosen.
    """
    value = corrector.choices.get(name, empty)
    return showing(corrector, name, value, lambda new: corrector.choose(**{name: new}))


@contextmanager
def fold(corrector: Corrector, title: str) -> Iterator[bool]:
    """Enter a popover, and yield whether it is open.

    Draw in it only then, or its widgets will miss changes of their values.
    """
    popover = st.popover(title, key=key(corrector, f"fold {title}"), on_change="rerun")
    with popover:
        yield bool(popover.open)
