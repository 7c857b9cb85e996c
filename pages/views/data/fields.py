"""What the controls of a reading share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from pages.state import session
from pages.state.correcting import Corrector
from pages.ui import controls


def key(corrector: Corrector, name: str) -> str:
    """It outlasts a correction, so that an open list stays open and no click is lost."""
    return f"correct {corrector.files_digest} {name}"


def showing(
    corrector: Corrector, name: str, value: Any, take: Callable[[Any], object]
) -> dict[str, Any]:
    return controls.showing(key(corrector, name), value, session.doing(take))


def option(corrector: Corrector, name: str, empty: Any = None) -> dict[str, Any]:
    """Show one of the reader's options, on which no other depends."""
    value = corrector.choices.get(name, empty)
    return showing(corrector, name, value, lambda new: corrector.choose(**{name: new}))


@contextmanager
def fold(corrector: Corrector, title: str) -> Iterator[bool]:
    """Yield whether it is open. Draw in it only then, or its widgets will miss their values."""
    with (popover := st.popover(title, key=key(corrector, f"fold {title}"), on_change="rerun")):
        yield bool(popover.open)
