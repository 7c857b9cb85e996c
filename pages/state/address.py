"""The page's address holds the sample, the settings and the run, for a reload or a handout."""

from dataclasses import replace
from typing import Any

import streamlit as st

from mlcore.data.origin import Origin
from mlcore.data.samples import list_samples
from mlcore.evolution.settings import PARAMETERS, SEED
from mlcore.support.errors import DataError
from pages.state import parameters, run_control, server, session

_SETTINGS = parameters.DECLARED
_HELD_OUT = SEED._replace(limits=(0, 50), default=round(100 * Origin.share))
_LIVE = PARAMETERS["archive"]._replace(default=False)


def follow() -> None:
    """Take up what the address names, when a visitor arrives. What is wrong in it is told."""
    if st.session_state.get("has_arrived"):
        if not st.query_params:  # A page switch empties it, and the new page may be slow to draw.
            write()
        return
    given = st.query_params.to_dict()
    if "run" in given:
        with st.spinner("Opening the run…"):
            session.telling(lambda: run_control.take_up(server.STORE.open(given["run"])))()
    values: dict[str, Any] = {}
    for name, parameter in {**_SETTINGS, "held_out": _HELD_OUT, "live": _LIVE}.items():
        try:
            values |= {name: parameter.parse(name, given[name])} if name in given else {}
        except DataError as error:
            session.tell(f"Part of the link was ignored: {error}")
    if settings := {name: value for name, value in values.items() if name in _SETTINGS}:
        parameters.chosen().update(parameters.defaults(values.get("learner")) | settings)
    st.session_state.live = values.get("live", False)
    if "sample" in given:
        session.telling(_take_sample)(given["sample"], values.get("held_out", _HELD_OUT.default))
    st.session_state.has_arrived = True


def write() -> None:
    """Bring the address up to date. Settings at their defaults are left out."""
    origin, run = session.current_origin(), session.current_run()
    unusual = parameters.unusual(parameters.chosen())
    wanted = {"sample": origin.sample.key if origin.sample else None}
    is_usual_share = origin.sample is None or origin.share == Origin.share
    wanted["held_out"] = None if is_usual_share else str(round(100 * origin.share))
    wanted |= {n: str(unusual[n]).lower() if n in unusual else None for n in _SETTINGS}
    wanted |= {"live": "true" if run_control.is_live() else None, "run": run.id if run else None}
    given = st.query_params.to_dict()
    whole = {name: text for name, text in (given | wanted).items() if text is not None}
    if whole != given:
        st.query_params.from_dict(whole)


def _take_sample(key: str, percent: int) -> None:
    if key not in list_samples():
        raise DataError(f"The link names no known sample. Use one of {', '.join(list_samples())}.")
    origin = replace(Origin.of_sample(key), share=percent / 100)
    run = session.current_run()
    if run and (run.subject.origin.sample, run.subject.origin.share) == (
        origin.sample,
        origin.share,
    ):
        return
    data = origin.read()
    session.set_data(origin, data, origin.split(data))
