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

GUIDANCE_HEIGHT = 120
_IN_VIEW = ("voting", "objective", "max_conditions", "generations")
_LADDER = [1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100, 150, 200, 300, 500]
_LADDER += [1000, 2000, 5000, 10_000]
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


def show(on_change: OnChange) -> None:
    chosen = session.visit().chosen
    presets = {
        title: ChosenSettings(name)
        | changes
        | {kept: chosen[kept] for kept in ("seed", "guidance")}
        for title, (name, changes) in PRESETS.items()
    }
    family = chosen["learner"]
    custom = f"Your own {'settings' if family == LEARNER.default else family.upper()}"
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
    in_view = (*_IN_VIEW, *["guidance"] * bool(chosen["guidance"]))
    for name in in_view:
        _widget(name, chosen, on_change)
    settings_link.show()
    folded = {name: p for name, p in DECLARED.items() if name not in (*in_view, *BY_PRESET)}
    for group in dict.fromkeys(parameter.group for parameter in folded.values()):
        with (fold := st.expander(group, key=f"fold_{group}", on_change="rerun", type="compact")):
            for name, parameter in folded.items():
                if fold.open and parameter.group == group:
                    _widget(name, chosen, on_change)


def _widget(name: str, chosen: ChosenSettings, on_change: OnChange) -> None:
    parameter, key, value = DECLARED[name], f"setting_{name}", chosen[name]
    is_fixed = name in SHAPING or name not in PARAMETERS
    lesson = _LESSONS.get(name) or _LESSONS.get(parameter.group)
    link = lesson_links.link(lesson) if lesson else ""
    common: dict[str, Any] = {
        "label": parameter.title,
        "help": parameter.help + " Changing it takes a new run." * is_fixed + link,
        "disabled": name in chosen.settings.idle,
    }
    if name in ("max_conditions", "generations"):
        _ladder(name, common, chosen, on_change)
        return
    if parameter.is_text:
        shown = controls.showing(
            key, value or "", lambda new: on_change({name: new.rstrip() or None})
        )
        st.text_area(height=GUIDANCE_HEIGHT, **common | shown)
        return

    def take(new: Any) -> None:
        on_change({name: new})

    if parameter.limits is not None and parameter.type is not float and not parameter.choices:
        low, high = parameter.limits
        title = common.pop("label")
        controls.number(title, key, value, take, min_value=low, max_value=high, **common)
        return
    common |= controls.showing(key, value, take)
    if parameter.choices:
        options = chosen.settings.votings if name == "voting" else parameter.choices
        st.selectbox(options=options, format_func=value_text, **common)
    elif parameter.limits is None:
        st.toggle(**common)
    else:
        st.slider(min_value=0.0, max_value=1.0, step=0.05, **common)


def _ladder(name: str, common: dict[str, Any], chosen: ChosenSettings, on_change: OnChange) -> None:
    """Let a step stand for an unset value: the one that it amounts to, or one past the last."""
    unset, steps, endless = inf, [0, *_LADDER], "Automatic"
    if name == "max_conditions":
        steps, endless = _LADDER, "No limit"
        if chosen["final_selection"] or VOTING_KINDS[chosen["voting"]].has_points:
            unset = usual_budget(session.visit().subject.data.Y.shape[1])
    value = unset if chosen[name] is None else chosen[name]

    def take(step: float) -> None:
        on_change({name: None if step == unset else step})

    st.select_slider(
        options=sorted({*steps, unset, value}),
        format_func=lambda step: endless if step == inf else value_text(step),
        **common | controls.showing(f"setting_{name}", value, take),
    )
