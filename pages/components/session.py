"""What all pages share: the visitor's data set, its split, the current run and its rules."""

from collections import OrderedDict

import streamlit as st

from mlcore.data.dataset import Dataset
from mlcore.data.samples import list_samples, load_sample
from mlcore.data.splits import Split, hold_out
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.background import Run

KEPT_RUNS = 16
HELD_OUT_SHARE = 0.25


@st.cache_resource
def _runs() -> OrderedDict[str, Run]:
    """The server's latest runs by id, so that a reload finds its run again."""
    return OrderedDict()


@st.cache_resource(show_spinner=False)
def sample(key: str) -> Dataset:
    return load_sample(key)


def current_data() -> tuple[Dataset, Split]:
    """Return the data that the next run will use: at first, the first sample."""
    if "data" not in st.session_state:
        data = sample(next(iter(list_samples())))
        set_data(data, hold_out(data, HELD_OUT_SHARE, seed=0))
    return st.session_state.data, st.session_state.split


def set_data(data: Dataset, split: Split) -> None:
    """Change the data. The current run stays, with the data that it was started on."""
    st.session_state.data, st.session_state.split = data, split


def current_run() -> Run | None:
    return st.session_state.get("run")


def set_run(run: Run) -> None:
    if (previous := current_run()) is not None:
        previous.stop()
    st.session_state.run = _runs()[run.id] = run
    st.query_params["run"] = run.id
    while len(_runs()) > KEPT_RUNS:
        _runs().popitem(last=False)[1].stop()


def follow_link() -> None:
    """Take up the run that the address names, and keep the current run's id in the address."""
    linked = _runs().get(st.query_params.get("run", ""))
    if linked is not None and current_run() is None:
        st.session_state.run = linked
        set_data(linked.data, linked.split)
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
