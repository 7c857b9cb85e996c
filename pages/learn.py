"""How does it work?"""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from mlcore.runs.jobs import warmup
from pages.ui import controls, lesson_links, style
from pages.views.learn import board, navigation
from pages.views.learn.lesson import Control


def widget(
    control: Control, key: str, value: Any, take: Callable[[Any], None], **options: Any
) -> None:
    """Show a control. A value that was edited in the picture may match none of its captions."""
    captions = list(control.options)
    shown = next((c for c in captions if control.options[c] == value), None)
    options |= controls.showing(key, shown, lambda new: take(control.options.get(new, value)))
    options["help"] = control.help
    if control.places or control.wraps:
        st.pills(control.label, captions, required=True, wrap=True, **options)
    else:
        st.segmented_control(control.label, captions, required=True, **options)


lesson, values = navigation.current()
widget(
    navigation.CHOICE,
    "lesson_choice",
    lesson.key,
    navigation.open_lesson,
    label_visibility="collapsed",
    width="stretch",
)
words, stage = st.columns([26, 74], gap="medium")
with words, st.container(gap="xsmall"):
    st.markdown(f"##### {lesson_links.TITLES[lesson.key]}\n\n{lesson.intro}", anchors=False)
    st.space("xxsmall")
    for control in lesson.controls:
        if control.is_shown(values):
            key = f"lesson_{lesson.key}_{control.name}"
            widget(control, key, values[control.name], partial(values.__setitem__, control.name))
with stage, st.container(gap="xsmall", key="lesson-stage"):
    place = st.container()
    question = f"**Try this.** {lesson.question} :gray[Open for the answer.]"
    with st.expander(question, key=f"answer_{lesson.key}"):
        st.markdown(lesson.answer)
navigation.write_address()
with place:
    with st.spinner(style.COMPILING if warmup.is_compiling() else "Growing the rules…"):
        picture = navigation.picture(lesson.key, values)
    board.show(picture, f"board_{lesson.key}", navigation.take_edit)
