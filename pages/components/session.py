"""What all pages share: the visitor's data set, its split, the current run and its rules."""

import streamlit as st

from mlcore.data.dataset import Dataset
from mlcore.data.samples import list_samples
from mlcore.data.splits import Split
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.background import Run
from pages.components.origin import Origin

KEPT_RUNS = 16


@st.cache_resource
def _runs() -> dict[str, tuple[Run, Origin]]:
    """The server's latest runs by id, so that a reload finds its run and its files again."""
    return {}


def current_origin() -> Origin:
    """Return where the current data comes from: at first, the first sample."""
    if "origin" not in st.session_state:
        origin = Origin.of_sample(next(iter(list_samples())))
        data = origin.read()
        set_data(origin, data, origin.split(data))
    return st.session_state.origin


def current_data() -> tuple[Dataset, Split]:
    """Return the data that the next run will use."""
    current_origin()
    return st.session_state.data, st.session_state.split


def set_data(origin: Origin, data: Dataset, split: Split) -> None:
    """Change the data. The current run stays, with the data that it was started on."""
    st.session_state.update(origin=origin, data=data, split=split)


def current_run() -> Run | None:
    return st.session_state.get("run")


def set_run(run: Run) -> None:
    if (previous := current_run()) is not None:
        previous.stop()
    st.session_state.run = run
    _runs()[run.id] = run, current_origin()
    st.query_params["run"] = run.id
    while len(_runs()) > KEPT_RUNS:
        oldest, _ = _runs().pop(next(iter(_runs())))
        oldest.stop()


def follow_link() -> None:
    """Take up the run that the address names, and keep the current run's id in the address."""
    if current_run() is None and (found := _runs().get(st.query_params.get("run", ""))):
        linked, origin = found
        st.session_state.run = linked
        set_data(origin, linked.data, linked.split)
    if (run := current_run()) is not None:
        st.query_params["run"] = run.id


def current_rules() -> RuleSet | None:
    """Return the current run's rules, at the size and with the edits chosen on the Rules page."""
    run = current_run()
    if run is None:
        return None
    run_id, rules = st.session_state.get("chosen_rules", (None, None))
    return rules if run_id == run.id else run.rules


def choose_rules(run: Run, rules: RuleSet) -> None:
    st.session_state.chosen_rules = run.id, rules
