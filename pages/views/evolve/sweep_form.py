"""Choosing what to sweep."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from mlcore.evaluation.tuning.gaps import FEWEST_SEEDS
from mlcore.evaluation.tuning.sweep_values import (
    parse_values,
    sweepable,
    typed_values,
    values_around,
)
from mlcore.evaluation.tuning.sweeps import USUAL_SEEDS
from mlcore.evolution.settings import PARAMETERS
from mlcore.support.errors import DataError
from pages.state import session, studying
from pages.ui import controls

MOST_SEEDS = 20
_NO_PARAMETER = "none"  # To Streamlit, None would mean that nothing is chosen yet.


@dataclass
class _Form:
    first: str = "max_conditions"
    second: str = _NO_PARAMETER
    n_seeds: int = USUAL_SEEDS
    typed: dict[str, str] = field(default_factory=dict)
    """By parameter, the values that were typed or swept. The others show suggestions."""

    @classmethod
    def of(cls, options: dict[str, Any]) -> "_Form":
        """Return the form that asks for a sweep again."""
        swept = iter(options["values"])
        first = next(swept)
        second = next(swept, _NO_PARAMETER)
        typed = {name: typed_values(values) for name, values in options["values"].items()}
        return cls(first=first, second=second, n_seeds=options["n_seeds"], typed=typed)


def show(latest: dict[str, Any] | None) -> None:
    """`latest` has the options of the latest sweep, which a new tab's form starts from."""
    visit = session.visit()
    form = st.session_state.setdefault("sweep_form", _Form.of(latest) if latest else _Form())
    names = sweepable(visit.chosen.settings, visit.subject.data)
    if form.first not in names:
        form.first = names[0]
    second_names = [_NO_PARAMETER, *(name for name in names if name != form.first)]
    if form.second not in second_names:
        form.second = _NO_PARAMETER
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        _parameter_fields("Parameter", "first", names, form)
        _parameter_fields("Second parameter", "second", second_names, form)
        controls.number(
            "Seeds",
            "seeds",
            form.n_seeds,
            partial(setattr, form, "n_seeds"),
            min_value=1,
            max_value=MOST_SEEDS,
            width=80,
            help="Each value is run once for each seed. More seeds can show a smaller gap, and "
            f"it takes {FEWEST_SEEDS} to tell any from chance.",
        )
        st.button("Sweep", type="primary", on_click=session.doing(_begin, form))


def open_on(name: str) -> None:
    """Fill in the form for one parameter, and sweep it unless another sweep is still going."""
    st.session_state.sweep_form = form = _Form(first=name)
    found = studying.latest(session.visit(), "sweep")
    if found is not None and found[0].is_active:
        raise DataError(
            f"Your last sweep is still going. Press Sweep to put {PARAMETERS[name].title} in its "
            "place."
        )
    _begin(form)


def _parameter_fields(title: str, field_name: str, names: list[str], form: _Form) -> None:
    """Show the form's "first" or "second" parameter, and its values if it is a number."""
    name = getattr(form, field_name)
    st.selectbox(
        title,
        names,
        format_func=lambda name: "None" if name == _NO_PARAMETER else PARAMETERS[name].title,
        **controls.showing(f"sweep {field_name}", name, partial(setattr, form, field_name)),
    )
    if name != _NO_PARAMETER and _is_typed(name):
        text = form.typed.get(name, typed_values(_suggested(name)))
        allowed = PARAMETERS[name].allowed.replace("None", '"automatic"')
        st.text_input(
            "Values",
            help=f"Put commas between them. Each is {allowed}. Your current value is always tried.",
            **controls.showing(f"sweep values {name}", text, partial(form.typed.__setitem__, name)),
        )


def _is_typed(name: str) -> bool:
    """Whether the visitor types its values. A switch or a choice has so few that all are tried."""
    return PARAMETERS[name].limits is not None


def _suggested(name: str) -> list[Any]:
    visit = session.visit()
    return values_around(visit.chosen.settings, name, visit.subject.data.Y.shape[1])


def _begin(form: _Form) -> None:
    names = [name for name in (form.first, form.second) if name != _NO_PARAMETER]
    values = {}
    for name in names:
        if _is_typed(name) and name in form.typed:
            values[name] = parse_values(name, form.typed[name])
        else:
            values[name] = _suggested(name)
    studying.begin_sweep(session.visit(), values, form.n_seeds)
