"""Choosing a comparison's data sets, learners, folds and seeds, and starting it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evaluation.comparison import whole_row_notices
from mlcore.learners.registry import LEARNERS, MOST_WANTED, OF_THE_THESIS, description
from mlcore.metrics import METRICS
from mlcore.runs.jobs.studies import Spec, Study
from mlcore.support.errors import DataError
from mlcore.support.messages import counted
from pages.state import comparing, server, session, visitors
from pages.ui import controls, safe_text

# The longest time limit that can be set, in seconds. On a shared server, others are waiting.
LONGEST_SHARED_LIMIT = 10 * 60
LONGEST_LIMIT = 24 * 3600
MOST_FOLDS = 20
MOST_SEEDS = 20


def show() -> Study | None:
    """Show the form, and return the comparison that it asks for, if that can be done."""
    visit = session.visit()
    session.do(comparing.follow_data, visit)
    setup = comparing.choices(visit)
    sources = comparing.sources(visit, server.DATA_DIR)
    saved = comparing.saved_learners(visit)
    # An upload or a run may have been deleted since it was chosen.
    setup = replace(
        setup,
        sets=[key for key in setup.sets if key in sources],
        learners=[
            name for name in setup.learners if name in saved or comparing.SAVED_MARK not in name
        ],
    )
    _pickers(setup, sources, saved)
    with st.container(horizontal=True, vertical_alignment="center"):
        # The button comes first, but the data is read only once the rest is on screen.
        place_of_button = st.container(width="content")
        options = st.popover("Folds and limits", key="compare options", on_change="rerun")
        if options.open:
            with options:
                _options(setup)
        _uploader()
        _about_learners()
        n_fits = len(setup.sets) * len(setup.learners) * setup.n_folds * setup.n_seeds
        st.caption(
            f"{setup.n_folds} folds, {counted(setup.n_seeds, 'seed')}: "
            f"up to {counted(n_fits, 'fit')}.",
            width="content",
        )
    study = None
    if setup.sets and setup.learners:
        try:
            study = comparing.study_of(setup, sources, saved)
        except DataError as error:
            safe_text.show_error(error)
    begin = session.doing(comparing.begin, visit, study)
    place_of_button.button("Compare", type="primary", disabled=study is None, on_click=begin)
    if study:
        safe_text.show_notices(whole_row_notices(study.datasets, study.estimators))
    return study


def _pickers(
    setup: comparing.Setup, sources: Mapping[str, comparing.DataSource], saved: Mapping[str, Spec]
) -> None:
    left, right = st.columns([2, 3])
    left.multiselect(
        "Data sets",
        list(sources),
        format_func=lambda key: sources[key].title,
        wrap=True,
        **_showing("sets", setup.sets),
    )
    right.multiselect(
        "Learners",
        list(dict.fromkeys([*MOST_WANTED, *saved, *LEARNERS, *setup.learners])),
        format_func=lambda name: f"{name} ({MOST_WANTED[name]})" if name in MOST_WANTED else name,
        accept_new_options=True,
        wrap=True,
        help="Pick learners or your saved runs' settings, or type a learner with other settings, "
        "such as `gc-k:generations=100` or `ml-knn:k=5`.",
        **_showing("learners", setup.learners),
    )


def _about_learners() -> None:
    with st.popover("About the learners"):
        st.markdown(_described(MOST_WANTED))
        st.caption("For research and special needs")
        st.button(
            "Choose the thesis's learners",
            help="The eleven learners that Ávila Jiménez's thesis compares.",
            on_click=partial(_choosing("learners"), list(OF_THE_THESIS)),
        )
        st.markdown(_described(name for name in LEARNERS if name not in MOST_WANTED))


def _described(names: Iterable[str]) -> str:
    return "\n".join(f"- **{name}**: {description(name)}" for name in names)


def _choosing(name: str) -> Callable[[Any], None]:
    """Return a callback that sets a field of the setup to the value that it is given."""
    visit = session.visit()
    return session.doing(lambda new: comparing.choose(visit, **{name: new}))


def _showing(name: str, value: Any) -> dict[str, Any]:
    return controls.showing(f"compare {name}", value, _choosing(name))


def _options(setup: comparing.Setup) -> None:
    def number(title: str, name: str, least: int, most: int, meaning: str) -> None:
        value = min(getattr(setup, name), most)  # It may date from before sharing.
        take = _choosing(name)
        controls.number(
            title, f"compare {name}", value, take, min_value=least, max_value=most, help=meaning
        )

    number(
        "Folds",
        "n_folds",
        least=2,
        most=MOST_FOLDS,
        meaning="Each fold has its share of every label, and is held out once.",
    )
    number(
        "Seeds",
        "n_seeds",
        least=1,
        most=MOST_SEEDS,
        meaning="Each seed repeats the comparison on other random folds.",
    )
    number(
        "Time limit, seconds",
        "time_limit",
        least=1,
        most=LONGEST_SHARED_LIMIT if visitors.is_shared() else LONGEST_LIMIT,
        meaning="Processor time for one learner on one fold. A learner that takes longer gets no "
        "score on that data set, and the others go on.",
    )
    st.selectbox(
        "Objective",
        OBJECTIVES,
        index=None,
        format_func=lambda name: METRICS[name].title,
        placeholder="Each learner's default",
        help="The score to optimise, for learners that have a choice. A saved run keeps the one "
        "that it had.",
        **_showing("objective", setup.objective),
    )


def _uploader() -> None:
    visit = session.visit()
    key = f"compare upload {visit.widget_edition}"
    take = session.doing(comparing.take_files, visit)
    with st.popover("Add data files", key=f"{key} popover"):
        controls.uploader("Each file is one data set", key, take, accept_multiple_files=True)
        st.caption(
            "Give an ARFF file together with its XML. To check, correct or remove a file, choose "
            "it on the Data page."
        )
