"""What all pages share: the visitor's data set, its split, and the work on the current run."""

import streamlit as st

from mlcore.data.dataset import Dataset
from mlcore.data.samples import list_samples
from mlcore.data.splits import Split
from mlcore.runs.background import Run
from pages.components.origin import Origin
from pages.components.work import Bench, Work

KEPT_RUNS = 16


@st.cache_resource
def _registry() -> dict[str, Work]:
    """The server's latest runs by id, so that a reload finds its run, files and edits again."""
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


def current_work() -> Work | None:
    return st.session_state.get("work")


def current_run() -> Run | None:
    work = current_work()
    return work.run if work else None


def current_bench() -> Bench | None:
    work = current_work()
    return work.bench() if work else None


def set_run(run: Run) -> None:
    if (previous := current_run()) is not None:
        previous.stop()
    registry = _registry()
    registry[run.id] = st.session_state.work = Work(run, current_origin())
    st.query_params["run"] = run.id
    while len(registry) > KEPT_RUNS:
        registry.pop(next(iter(registry))).run.stop()


def follow_link() -> None:
    """Take up the run that the address names, and keep the current run's id in the address."""
    if current_work() is None and (work := _registry().get(st.query_params.get("run", ""))):
        st.session_state.work = work
        set_data(work.origin, work.run.data, work.run.split)
    if (run := current_run()) is not None:
        st.query_params["run"] = run.id
