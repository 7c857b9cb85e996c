"""Choosing a comparison's data sets, learners, folds and seeds, and starting it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import streamlit as st

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evaluation.comparison import whole_row_notices
from mlcore.learners.registry import LEARNERS, MOST_WANTED, OF_THE_THESIS, description
from mlcore.metrics import METRICS
from mlcore.runs.jobs.studies import Study
from mlcore.support.errors import DataError
from mlcore.support.messages import counted
from pages.state import comparing, server, session, visitors
from pages.ui import controls, safe_text

LONGEST_SHARED_LIMIT = 600


def show() -> Study | None:
    """Return what is asked for, if it can be done."""
    visit = session.visit()
    session.do(comparing.follow_data, visit)
    chosen = comparing.choices(visit)
    sources, saved = comparing.sources(visit, server.DATA_DIR), comparing.saved_learners(visit)
    gone = {name for name in chosen.learners if "(saved)" in name} - saved.keys()
    chosen = replace(chosen, learners=[name for name in chosen.learners if name not in gone])
    left, right = st.columns([2, 3])
    sets = left.multiselect(
        "Data sets",
        list(sources),
        format_func=lambda key: sources[key].title,
        wrap=True,
        **_showing("sets", [key for key in chosen.sets if key in sources]),
    )
    right.multiselect(
        "Learners",
        list(dict.fromkeys([*MOST_WANTED, *saved, *LEARNERS, *chosen.learners])),
        format_func=lambda name: f"{name} ({MOST_WANTED[name]})" if name in MOST_WANTED else name,
        accept_new_options=True,
        wrap=True,
        help="Pick learners or your saved runs' settings, or type a learner with settings of its "
        "own, such as `gc-k:generations=100` or `ml-knn:k=5`.",
        **_showing("learners", chosen.learners),
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        start = st.container(width="content")
        with (options := st.popover("Folds and limits", key="compare options", on_change="rerun")):
            if options.open:
                _options(chosen)
        _uploader()
        st.button(
            "The thesis's learners",
            on_click=session.doing(lambda: comparing.choose(visit, learners=list(OF_THE_THESIS))),
            help="Choose the eleven learners that Ávila Jiménez's thesis compares.",
        )
        with st.popover("About the learners"):
            st.markdown(_described(MOST_WANTED))
            st.caption("For research and special needs")
            st.markdown(_described(name for name in LEARNERS if name not in MOST_WANTED))
        fits = counted(len(sets) * len(chosen.learners) * chosen.n_folds * chosen.n_seeds, "fit")
        st.caption(
            f"{chosen.n_folds} folds, {counted(chosen.n_seeds, 'seed')}: up to {fits}.",
            width="content",
        )
    try:
        study = comparing.study_of(chosen, sources, saved) if sets and chosen.learners else None
    except DataError as error:
        safe_text.show_error(error)
        study = None
    begin = session.doing(comparing.begin, visit, study)
    start.button("Compare", type="primary", disabled=study is None, on_click=begin)
    if study:
        safe_text.show_notices(whole_row_notices(study.datasets, study.estimators))
    return study


def _described(names: Iterable[str]) -> str:
    return "\n".join(f"- **{name}**: {description(name)}" for name in names)


def _choosing(name: str) -> Callable[[Any], None]:
    visit = session.visit()
    return session.doing(lambda new: comparing.choose(visit, **{name: new}))


def _showing(name: str, value: Any) -> dict[str, Any]:
    return controls.showing(f"compare {name}", value, _choosing(name))


def _options(chosen: comparing.Setup) -> None:
    def number(name: str, title: str, low: int, high: int, purpose: str) -> None:
        value, bounds = min(getattr(chosen, name), high), {"min_value": low, "max_value": high}
        controls.number(title, f"compare {name}", value, _choosing(name), help=purpose, **bounds)

    number(
        "n_folds", "Folds", 2, 20, "Each fold has its share of every label, and is held out once."
    )
    number("n_seeds", "Seeds", 1, 20, "Each seed repeats the comparison on other random folds.")
    number(
        "time_limit",
        "Time limit, seconds",
        1,
        LONGEST_SHARED_LIMIT if visitors.is_shared() else 86_400,
        "Processor time for one learner on one fold. A learner that takes longer gets no score "
        "on that data set, and the others go on.",
    )
    st.selectbox(
        "Objective",
        OBJECTIVES,
        None,
        lambda name: METRICS[name].title,
        placeholder="Each learner's own",
        help="The score to optimise, for learners that have a choice. A saved run keeps its own.",
        **_showing("objective", chosen.objective),
    )


def _uploader() -> None:
    visit = session.visit()
    key, take = f"compare upload {visit.widget_edition}", session.doing(comparing.take_files, visit)
    with st.popover("Add data files", key=f"{key} popover"):
        controls.uploader("Each file is one data set", key, take, accept_multiple_files=True)
        st.caption(
            "Give an ARFF file together with its XML. To check, correct or remove a file, choose "
            "it on the Data page."
        )
