"""How does it work?"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from mlcore.warmup.precompiling import PRECOMPILER
from pages.ui import controls, lesson_links, live_chart
from pages.views.learn import board, navigation
from pages.views.learn.lesson import LessonControl

_LAYOUT = Path(__file__).parent / "views/learn/layout.css"


def show_control(
    control: LessonControl, key: str, value: Any, take: Callable[[Any], None], **options: Any
) -> None:
    """Show a control. A value that was edited in the picture may match none of its captions."""
    captions = list(control.options)
    shown = next((caption for caption in captions if control.options[caption] == value), None)
    options |= controls.showing(key, shown, lambda new: take(control.options.get(new, value)))
    options["help"] = control.help
    if control.places or control.wraps:
        st.pills(control.label, captions, required=True, wrap=True, **options)
    else:
        st.segmented_control(control.label, captions, required=True, **options)


lesson, values = navigation.current()
show_control(
    navigation.CHOICE,
    "lesson_choice",
    lesson.key,
    navigation.open_lesson,
    label_visibility="collapsed",
    width="stretch",
)
st.html(_LAYOUT)
words, stage = st.container(key="lesson").columns([26, 74], gap="medium")
with words:
    st.markdown(f"##### {lesson_links.TITLES[lesson.key]}", anchors=False)
    st.container(key="lesson-intro").markdown(lesson.intro)
    with st.container(gap="xsmall", key="lesson-controls"):
        for control in lesson.controls:
            if control.is_shown(values):
                take = partial(values.__setitem__, control.name)
                show_control(
                    control, f"lesson_{lesson.key}_{control.name}", values[control.name], take
                )
with stage:
    # The picture may take a while, so it is drawn last, into this place.
    place_of_picture = st.container(key="lesson-stage")
    question = f"**Try this.** {lesson.question} *Open for the answer.*"
    answer = st.container(key="lesson-question").expander(question, key=f"answer_{lesson.key}")
    answer.markdown(lesson.answer)
navigation.write_address()
with place_of_picture:
    compiling = PRECOMPILER.progress()
    with st.spinner(compiling.sentence if compiling else "Growing the rules…"):
        picture = navigation.picture(lesson.key, values)
    board.show(picture, f"board_{lesson.key}", navigation.take_edit)
if picture.chart:
    with answer:
        live_chart.show(picture.chart, f"chart_{lesson.key}")
