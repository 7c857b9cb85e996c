"""Choosing a comparison's data sets, learners, folds and seeds, and starting it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st
from joblib import cpu_count

from mlcore.data import data_folder
from mlcore.data.dataset import Dataset
from mlcore.data.origin import Files, Origin
from mlcore.data.samples import list_samples
from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evaluation.comparison import Comparison
from mlcore.learners.cost_estimates import cost_warnings
from mlcore.learners.registry import LEARNERS, OF_THE_THESIS, description, make_learner
from mlcore.learners.specs import learner_of
from mlcore.metrics import METRICS
from mlcore.runs.batches import Batch
from mlcore.runs.record import Record
from mlcore.support.errors import DataError
from mlcore.support.messages import counted
from pages.state import parameters, server, session, visitors
from pages.ui import safe_text

KIND = "comparison"
FIRST_LEARNERS = ["gc-k", "br-tree", "br-logistic", "ml-knn", "constant"]
MOST_OWN_SETS = 20
LONGEST_SHARED_LIMIT = 600

_EVOLVE_PAGE = "Evolve page's settings"


def show() -> None:
    sources, saved = _sources(), _saved_learners()
    left, right = st.columns([2, 3])
    names = _choose(left, "Data sets", list(sources), [])
    titles = _choose(
        right,
        "Learners",
        [*LEARNERS, *saved],
        FIRST_LEARNERS,
        accept_new_options=True,
        help="Pick learners or your saved runs' settings, or type a learner with settings of its "
        "own, such as `gc-k:voting=weighted` or `ml-knn:k=5`.",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        start = st.container(width="content")
        with st.popover("Folds and limits"):
            n_folds, n_seeds, time_limit, common = _options()
        _uploader()
        st.button(
            "The thesis's learners",
            on_click=st.session_state.update,
            args=({"compare Learners": list(OF_THE_THESIS)},),
            help="Choose the eleven learners that Ávila Jiménez's thesis compares.",
        )
        with st.popover("About the learners"):
            st.markdown("\n".join(f"- **{name}**: {description(name)}" for name in LEARNERS))
        fits = counted(len(names) * len(titles) * n_folds * n_seeds, "fit")
        st.caption(f"{n_folds} folds, {counted(n_seeds, 'seed')}: {fits}.", width="content")
    try:
        datasets = {name: sources[name]() for name in names}
        learners = {t: saved[t]() if t in saved else learner_of(t, common) for t in titles}
    except DataError as error:
        safe_text.show_error(error)
        datasets, learners = {}, {}
    if start.button("Compare", type="primary", disabled=not (datasets and learners)):
        with st.spinner("Dealing the folds…"):
            session.telling(_begin)(datasets, learners, n_folds, range(n_seeds), time_limit)
    safe_text.show_notices(_costs(datasets, learners, n_folds * n_seeds) + _leaks(datasets))


def _choose(place: Any, title: str, options: list[str], first: list[str], **more: Any) -> list[str]:
    key = f"compare {title}"
    st.session_state.setdefault(key, first)
    return place.multiselect(title, options, key=key, persist_state="session", wrap=True, **more)


def _options() -> tuple[int, int, float, dict[str, str]]:
    def number(title: str, low: int, high: int, first: int, purpose: str) -> int:
        key = f"compare {title}"
        return st.number_input(
            title, low, high, first, key=key, help=purpose, persist_state="session"
        )

    n_folds = number(
        "Folds", 2, 20, 5, "Each fold has its share of every label, and is held out once."
    )
    n_seeds = number("Seeds", 1, 20, 1, "Each seed deals the folds anew, and seeds the learners.")
    time_limit = number(
        "Time limit, seconds",
        1,
        LONGEST_SHARED_LIMIT if server.is_shared() else 86_400,
        120,
        "Processor time for one learner on one fold. One that passes it gets no score on that "
        "data set, and the others go on.",
    )
    objective = st.selectbox(
        "Objective",
        OBJECTIVES,
        None,
        lambda name: METRICS[name].title,
        key="compare objective",
        placeholder="Each learner's own",
        help="What to aim at, for the learners that can. A saved run keeps its own.",
        persist_state="session",
    )
    return n_folds, n_seeds, time_limit, {"objective": objective} if objective else {}


def _begin(*plan: Any) -> None:
    comparison = Comparison(*plan)
    n_jobs = 1 if server.is_shared() else max(1, cpu_count() - 1)
    session.set_batch(
        KIND, Batch(comparison.trials, server.QUEUE, visitors.owner(), n_jobs), comparison
    )


def _own_sets() -> dict[str, Dataset]:
    return st.session_state.setdefault("compare own sets", {})


def _add(data: Dataset, alone: bool = False) -> None:
    """Offer a data set, and choose it."""
    own, key = _own_sets(), "compare Data sets"
    own[data.name] = data
    for name in list(own)[:-MOST_OWN_SETS]:
        del own[name]
    earlier = [] if alone else st.session_state.get(key, [])
    st.session_state[key] = list(dict.fromkeys([*earlier, data.name]))


def _sources() -> dict[str, Callable[[], Dataset]]:
    """Offer the samples, the server's files, and each data set that was current on a visit here."""
    if (current := session.current_data()[0]) is not st.session_state.get("compare current"):
        st.session_state["compare current"] = current
        _add(current, alone=len(st.session_state.get("compare Data sets", [])) < 2)
    sources = {own.title: partial(_sample, key) for key, own in list_samples().items()}
    if folder := server.DATA_DIR:
        sources |= {name: partial(_file, folder, name) for name in data_folder.list_files(folder)}
    return sources | {name: partial(_own_sets().__getitem__, name) for name in _own_sets()}


def _sample(key: str) -> Dataset:
    return Origin.of_sample(key).read()


@st.cache_resource(max_entries=16, ttl=600, show_spinner="Reading the data…")
def _file(folder: Path, name: str) -> Dataset:
    return data_folder.open_file(folder, name).read()


def _uploader() -> None:
    key = f"compare upload {st.session_state.get('compare uploads', 0)}"
    with st.popover("Add data files", key=f"{key} popover"):
        st.file_uploader(
            "Each file is one data set",
            accept_multiple_files=True,
            key=key,
            on_change=_take_files,
            args=(key,),
        )
        st.caption(
            "Give an ARFF file together with its XML. To check or correct how a file is read, open "
            "it on the Data page and come back."
        )


def _take_files(key: str) -> None:
    st.session_state["compare uploads"] = st.session_state.get("compare uploads", 0) + 1
    uploaded = {file.name: file.getvalue() for file in st.session_state[key]}
    lists = {name: uploaded.pop(name) for name in list(uploaded) if name.lower().endswith(".xml")}
    for name, content in uploaded.items():
        own = {xml: text for xml, text in lists.items() if name.startswith(xml[:-4])}
        try:
            _add(Files(own | {name: content}).as_found)
        except DataError as error:
            session.tell(f"{error} The Data page has the controls for that.")
    if lists and not uploaded:
        session.tell("Give an XML file together with its ARFF file.")


def _saved_learners() -> dict[str, Callable[[], Any]]:
    saved: dict[str, Callable[[], Any]] = {_EVOLVE_PAGE: parameters.learner}
    for entry in reversed(server.STORE.entries(visitors.owner())):
        if (record := entry.record) and not record.is_try:
            title = f"{record.name} (saved)"
            saved[f"{title} {entry.id[:6]}" if title in saved else title] = partial(_like, record)
    return saved


def _like(record: Record) -> Any:
    settings = replace(record.settings_at(record.kept), generations=record.kept)
    return make_learner(record.learner, **vars(settings))


def _costs(datasets: dict[str, Dataset], learners: dict[str, Any], n_fits: int) -> list[str]:
    """Warn until this very choice has been started. Then its results need the room."""
    if found := session.batch(KIND):
        begun = found[1]
        choice = begun.datasets.keys(), begun.learners.keys(), begun.n_folds * len(begun.seeds)
        if choice == (datasets.keys(), learners.keys(), n_fits):
            return []
    return cost_warnings(datasets, learners, n_fits)[:4]


def _leaks(datasets: dict[str, Dataset]) -> list[str]:
    origin, data, _ = session.current_subject()
    if origin.by is None or data not in datasets.values():
        return []
    return [f"The folds take no account of {origin.by}, so scores on {data.name} may be too good."]
