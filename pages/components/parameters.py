"""Widgets for the learner's parameters, made from their declarations."""

from functools import partial
from typing import Any

import streamlit as st

from mlcore.evolution.settings import MODEL, PARAMETERS, PUBLISHED, usual_budget
from mlcore.learners.gc import GCClassifier
from mlcore.metrics import METRICS
from pages.components import session

_DEFAULTS = {name: parameter.default for name, parameter in PARAMETERS.items()}
PRESETS = {"Recommended": _DEFAULTS, "As published": _DEFAULTS | PUBLISHED}
_IN_VIEW = ("voting", "objective", "max_conditions", "generations")
_WORDS = {name: metric.title for name, metric in METRICS.items()} | {
    "any": "Any rule gives its labels",
    "weighted": "Weighted: points add up",
    "combinations": "Combinations (GC-k)",
    "single": "Single labels (GC-1)",
}


def chosen() -> dict[str, Any]:
    """Return the visitor's settings: at first those of the linked run, or the recommended ones."""
    if "settings" not in st.session_state:
        run = session.current_run()
        st.session_state.settings = (
            {name: getattr(run.learner, name) for name in (*PARAMETERS, "random_state")}
            if run
            else _DEFAULTS | {"random_state": 0}
        )
    return st.session_state.settings


def learner() -> GCClassifier:
    settings = chosen()
    inapplicable: dict[str, Any] = (
        {"min_precision": 0.0} if settings["voting"] == "weighted" else {}
    )
    return GCClassifier(**settings | inapplicable)


def panel() -> None:
    settings = chosen()
    st.session_state.preset = next(
        (name for name, values in PRESETS.items() if values.items() <= settings.items()), None
    )
    st.selectbox(
        "Preset",
        list(PRESETS),
        None,
        placeholder="Your own settings",
        help="'As published' is GC-k as in Ávila Jiménez's thesis. It predicts nearly every label "
        "for every row, and is here to teach and to compare with.",
        key="preset",
        on_change=lambda: settings.update(PRESETS.get(st.session_state.preset, {})),
    )
    for name in _IN_VIEW:
        _widget(name)
    with st.popover("More settings", width="stretch"), st.container(width=560):
        groups = list(dict.fromkeys(parameter.group for parameter in PARAMETERS.values()))
        for group, tab in zip(groups, st.tabs(groups), strict=True):
            columns = tab.columns(2)
            names = [n for n, p in PARAMETERS.items() if p.group == group and n not in _IN_VIEW]
            for place, name in enumerate(names):
                with columns[place % 2]:
                    _widget(name)
            if group == MODEL:
                seed_help = "The same seed gives the same rules. Try others to see what is luck."
                columns[1].number_input(
                    "Seed", 0, 2**32 - 1, help=seed_help, **_bound("random_state")
                )


def _bound(name: str) -> dict[str, Any]:
    """Return the arguments that tie a widget to a setting, which outlives the page."""
    key = f"setting_{name}"
    st.session_state[key] = chosen()[name]
    return {"key": key, "on_change": partial(_keep, name, key)}


def _keep(name: str, key: str) -> None:
    chosen()[name] = st.session_state[key]


def _widget(name: str) -> None:
    parameter = PARAMETERS[name]
    common = {"label": parameter.title, "help": parameter.help, **_bound(name)}
    if parameter.choices:
        st.selectbox(options=parameter.choices, format_func=_WORDS.__getitem__, **common)
    elif parameter.limits is None:
        st.toggle(**common)
    elif parameter.type is float:
        idle = name == "min_precision" and chosen()["voting"] == "weighted"
        st.slider(min_value=0.0, max_value=1.0, step=0.05, disabled=idle, **common)
    else:
        if parameter.default is None:
            usual = usual_budget(session.current_data()[0].Y.shape[1])
            limited = chosen()["final_selection"] or chosen()["voting"] == "weighted"
            common |= {"value": None, "placeholder": f"{usual:,}" if limited else "No limit"}
        low, high = parameter.limits
        st.number_input(min_value=low, max_value=high, **common)
