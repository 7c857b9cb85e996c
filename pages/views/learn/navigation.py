"""Which lesson the visitor has open, and its controls' values. The address holds them too."""

from typing import Any

import streamlit as st

from mlcore.support.errors import DataError
from pages.state import session
from pages.ui import browser_history
from pages.views.learn.catalogue import LESSONS
from pages.views.learn.lesson import Lesson, LessonControl, Picture

CHOICE = LessonControl(
    name="lesson",
    label="Lesson",
    options={
        f"{number} · {lesson.short_title}": key
        for number, (key, lesson) in enumerate(LESSONS.items(), 1)
    },
    default=next(iter(LESSONS)),
)
NAMES = {control.name for lesson in LESSONS.values() for control in lesson.controls}
"""The keys that any lesson may put in the address."""


def current() -> tuple[Lesson, dict[str, Any]]:
    """Return the open lesson, and its controls' values.

    At first, and after Back or Forward, they are those of the address.
    """
    is_first = "lesson_values" not in st.session_state
    if is_first:
        st.session_state.lesson_values = {
            key: {control.name: control.default for control in lesson.controls}
            for key, lesson in LESSONS.items()
        }
    if is_first or browser_history.has_moved():
        key = _from_address(CHOICE)
        st.session_state.open_lesson = key
        st.session_state.lesson_values[key] = {
            control.name: _from_address(control) for control in LESSONS[key].controls
        }
    key = st.session_state.open_lesson
    return LESSONS[key], st.session_state.lesson_values[key]


def open_lesson(key: str) -> None:
    st.session_state.open_lesson = key


def take_edit(edit: Any) -> None:
    """Take an edit from the picture, unless it is one that the open lesson does not offer."""
    lesson, values = current()
    controls = {control.name: control for control in lesson.controls}
    if not edit or edit["control"] not in controls:
        return
    control = controls[edit["control"]]
    value = edit["value"]
    if control.places:  # The edit changes one number of a tuple.
        value = tuple(
            edit["value"] if place == edit["place"] else number
            for place, number in enumerate(values[control.name])
        )
    if control.accepts(value):
        values[control.name] = value


def write_address() -> None:
    """Name the lesson, and the controls that are not at their defaults."""
    lesson, values = current()
    given = st.query_params.to_dict()
    wanted = {name: text for name, text in given.items() if name not in NAMES}
    wanted[CHOICE.name] = lesson.key
    for control in lesson.controls:
        if values[control.name] != control.default:
            wanted[control.name] = control.text(values[control.name])
    if wanted != given:
        st.query_params.from_dict(wanted)


@st.cache_resource(max_entries=256, show_spinner=False)
def picture(key: str, values: dict[str, Any]) -> Picture:
    """Draw a picture once, even if a whole class asks for it at the same moment."""
    return LESSONS[key].draw(**values)


def _from_address(control: LessonControl) -> Any:
    try:
        if control.name in st.query_params:
            return control.parse(st.query_params[control.name])
    except DataError as error:
        session.visit().errors.append(f"Part of the link was ignored: {error}")
    return control.default
