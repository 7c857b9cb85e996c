"""Which lesson the visitor has open, and its controls' values. The address holds them too."""

from typing import Any

import streamlit as st

from mlcore.support.errors import DataError
from pages.state import session
from pages.ui import browser_history
from pages.views.learn.catalogue import LESSONS
from pages.views.learn.lesson import Lesson, LessonControl, Picture

CHOICE = LessonControl(
    "lesson",
    "Lesson",
    {f"{number} · {lesson.tab}": key for number, (key, lesson) in enumerate(LESSONS.items(), 1)},
    next(iter(LESSONS)),
)
NAMES = {control.name for lesson in LESSONS.values() for control in lesson.controls}


def current() -> tuple[Lesson, dict[str, Any]]:
    """Return the open lesson, and its controls' values.

    At first, and after Back or Forward, they are those of the address.
    """
    if is_first := "lesson_values" not in st.session_state:
        st.session_state.lesson_values = {
            key: {control.name: control.default for control in lesson.controls}
            for key, lesson in LESSONS.items()
        }
    if is_first or browser_history.has_moved():
        st.session_state.open_lesson = key = _given(CHOICE)
        st.session_state.lesson_values[key] = {c.name: _given(c) for c in LESSONS[key].controls}
    key = st.session_state.open_lesson
    return LESSONS[key], st.session_state.lesson_values[key]


def open_lesson(key: str) -> None:
    st.session_state.open_lesson = key


def take_edit(edit: Any) -> None:
    """Take an edit from the picture, unless it is one that the open lesson does not offer."""
    lesson, values = current()
    for control in lesson.controls:
        if edit and control.name == edit["control"]:
            value = edit["value"]
            if control.places:
                old = values[control.name]
                value = tuple(value if k == edit["place"] else kept for k, kept in enumerate(old))
            if control.accepts(value):
                values[control.name] = value


def write_address() -> None:
    """Name the lesson, and the controls that are not at their defaults."""
    lesson, values = current()
    given = st.query_params.to_dict()
    wanted = {name: text for name, text in given.items() if name not in NAMES}
    wanted[CHOICE.name] = lesson.key
    wanted |= {
        c.name: c.text(values[c.name]) for c in lesson.controls if values[c.name] != c.default
    }
    if wanted != given:
        st.query_params.from_dict(wanted)


@st.cache_resource(max_entries=256, show_spinner=False)
def picture(key: str, values: dict[str, Any]) -> Picture:
    """Draw a picture once, even if a whole class asks for it at the same moment."""
    return LESSONS[key].draw(**values)


def _given(control: LessonControl) -> Any:
    try:
        if control.name in st.query_params:
            return control.parse(st.query_params[control.name])
    except DataError as error:
        session.visit().errors.append(f"Part of the link was ignored: {error}")
    return control.default
