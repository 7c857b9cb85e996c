"""Widgets for the learner's parameters, made from their declarations."""

from collections.abc import Callable
from math import inf
from typing import Any

import streamlit as st

from mlcore.evolution.settings import ADDITIONS, OPERATORS, PARAMETERS, SHAPING, usual_budget
from mlcore.rules.voting import VOTING_KINDS
from pages.state import session
from pages.state.parameters import BY_PRESET, DECLARED, LEARNER, PRESETS, ChosenSettings, value_text
from pages.ui import controls, lesson_links
from pages.views.evolve import settings_link

GUIDANCE_HEIGHT = 120  # In pixels.
_IN_VIEW = ("voting", "objective", "max_conditions", "generations")
"""The parameters that most people change. The others are folded away in their groups."""
# The steps of a slider of a count. They grow, since 5 differs from 10 more than 500 from 505.
_STEPS = [
    1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100,
    150, 200, 300, 500, 1000, 2000, 5000, 10_000,
]  # fmt: skip
_LESSONS = {
    "objective": "losses",
    "max_conditions": "regions",
    "consequents": "combinations",
    "n_genes": "genes",
    "head_length": "genes",
    "token_competition": "tokens",
    "survival": "tokens",
    "generations": "race",
    OPERATORS: "breeding",
    ADDITIONS: "additions",
}
"""The lesson that explains a parameter, or a group of them."""

OnChange = Callable[[dict[str, Any]], None]
"""Takes new values, by their parameters' names."""


def show(on_change: OnChange) -> None:
    chosen = session.visit().chosen
    _preset_picker(chosen, on_change)
    in_view = list(_IN_VIEW)
    if chosen["guidance"]:
        in_view.append("guidance")
    for name in in_view:
        _widget(name, chosen, on_change)
    settings_link.show()

    folded: dict[str, list[str]] = {}
    for name, parameter in DECLARED.items():
        if name not in in_view and name not in BY_PRESET:
            folded.setdefault(parameter.group, []).append(name)
    for group, names in folded.items():
        fold = st.expander(group, key=f"fold_{group}", on_change="rerun", type="compact")
        if fold.open:
            with fold:
                for name in names:
                    _widget(name, chosen, on_change)


def _preset_picker(chosen: ChosenSettings, on_change: OnChange) -> None:
    kept = {"seed": chosen["seed"], "guidance": chosen["guidance"]}  # No preset changes these.
    presets = {
        title: ChosenSettings(learner) | changes | kept
        for title, (learner, changes) in PRESETS.items()
    }
    learner = chosen["learner"]
    custom = f"Your own {'settings' if learner == LEARNER.default else learner.upper()}"
    current = next((title for title, values in presets.items() if values == chosen), custom)
    st.selectbox(
        "Preset",
        list(dict.fromkeys([*presets, current])),
        help="The first two are GC-k, and the rest are the other learners of Ávila Jiménez's "
        "thesis. The published forms predict nearly every label for every row, and are here to "
        "teach and to compare with. GEP-MLC's first run on a computer waits for the compiler."
        + lesson_links.link("additions"),
        **controls.showing("preset", current, lambda title: on_change(presets.get(title, {}))),
    )


def _widget(name: str, chosen: ChosenSettings, on_change: OnChange) -> None:
    """Show the kind of widget that suits a parameter's declaration."""
    parameter = DECLARED[name]
    title = parameter.title
    key = f"setting_{name}"
    value = chosen[name]
    options: dict[str, Any] = {"help": _help(name), "disabled": name in chosen.settings.idle}

    def take(new: Any) -> None:
        on_change({name: new})

    if name in ("max_conditions", "generations"):
        _count_slider(name, chosen, take, options)
    elif parameter.is_text:
        shown = controls.showing(key, value or "", lambda text: take(text.rstrip() or None))
        st.text_area(title, height=GUIDANCE_HEIGHT, **options, **shown)
    elif parameter.choices:
        choices = chosen.settings.votings if name == "voting" else parameter.choices
        shown = controls.showing(key, value, take)
        st.selectbox(title, choices, format_func=value_text, **options, **shown)
    elif parameter.limits is None:
        st.toggle(title, **options, **controls.showing(key, value, take))
    elif parameter.type is float:
        st.slider(title, 0.0, 1.0, step=0.05, **options, **controls.showing(key, value, take))
    else:
        least, most = parameter.limits
        controls.number(title, key, value, take, min_value=least, max_value=most, **options)


def _help(name: str) -> str:
    parameter = DECLARED[name]
    text = parameter.help
    if name in SHAPING or name not in PARAMETERS:
        text += " Changing it takes a new run."
    if lesson := _LESSONS.get(name) or _LESSONS.get(parameter.group):
        text += lesson_links.link(lesson)
    return text


def _count_slider(
    name: str, chosen: ChosenSettings, take: Callable[[Any], None], options: dict[str, Any]
) -> None:
    """Show the slider of the generations or of the most conditions.

    Either may be None, which a slider cannot show. So one step stands for that: the number that
    None amounts to, if there is one, or else an extra step at the end.
    """
    step_for_none = inf
    if name == "generations":
        steps = [0, *_STEPS]
        extra_title = "Automatic"
    else:
        steps = _STEPS
        extra_title = "No limit"
        if chosen["final_selection"] or VOTING_KINDS[chosen["voting"]].has_points:
            step_for_none = usual_budget(session.visit().subject.data.Y.shape[1])
    value = step_for_none if chosen[name] is None else chosen[name]

    def take_step(step: float) -> None:
        take(None if step == step_for_none else step)

    st.select_slider(
        DECLARED[name].title,
        sorted({*steps, step_for_none, value}),
        format_func=lambda step: extra_title if step == inf else value_text(step),
        **options,
        **controls.showing(f"setting_{name}", value, take_step),
    )
