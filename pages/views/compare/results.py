"""A comparison's results: on each data set, and over them all."""

import html
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from mlcore.evaluation.comparison import Comparison, failures
from mlcore.evaluation.scores import tables
from mlcore.evaluation.scores.conclusions import conclusions, leader
from mlcore.evaluation.scores.tables import ScoreGrid
from mlcore.evaluation.scores.unfinished import unfinished_notice
from mlcore.evaluation.significance import FEWEST_SETS, Ranking
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.studies import Study
from mlcore.support.errors import DataError
from mlcore.support.safe_csv import to_csv
from mlcore.trials.measures import MEASURES, Measure, suited_measures
from pages.state import comparing, session
from pages.ui import controls, live_chart, safe_text, style, text_table
from pages.views.compare import result_charts

_MOST_FAILURES = 5


def show(batch: Batch, study: Study) -> None:
    comparison: Comparison = study.plan
    outcomes = batch.outcomes
    if not outcomes:
        st.caption(
            "Scores appear as they come in. The first take longest, while the engine starts."
        )
        return
    table = comparison.table(outcomes)
    has_several_sets = len(comparison.datasets) > 1
    suited = _suited(comparison)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        measure = st.selectbox(
            "Metric",
            list(suited),
            format_func=lambda name: suited[name].title,
            label_visibility="collapsed",
            width=210,
            **_viewing("metric", list(suited)),
        )
        st.caption(suited[measure].help)
        _downloads(table, measure, has_several_sets, suited)
    views = {"Score against size": _score_against_size, "Every metric": _every_metric}
    if has_several_sets:
        views = {"All data sets": _all_sets, "Ranks and tests": _ranks} | views
    style.tabs(f"compare tabs {has_several_sets}", views, comparison, table, measure)
    _show_failures(table)
    scored_on = "the held-out folds"
    if len(comparison.seeds) > 1:
        scored_on += f" of {len(comparison.seeds)} seeds"
    st.caption(
        f"Means over {scored_on}, ± one standard deviation. The best is shaded. "
        f"{unfinished_notice(table)}"
    )
    safe_text.show_caption(study.about_folds)


def _show_failures(table: pd.DataFrame) -> None:
    failed = failures(table)
    notices = failed[:_MOST_FAILURES]
    if len(failed) > _MOST_FAILURES:
        notices.append(f"And {len(failed) - _MOST_FAILURES} more, which the CSV file lists.")
    safe_text.show_notices(notices)


def _viewing(name: str, offered: list[str]) -> dict[str, Any]:
    """Return the options of a select box whose choice is stored, and so outlasts a reload."""
    visit = session.visit()
    chosen = comparing.viewed(visit, name, offered)
    return controls.showing(f"compare {name}", chosen, session.doing(comparing.view, visit, name))


def _suited(comparison: Comparison) -> dict[str, Measure]:
    return suited_measures(comparison.datasets.values())


def _downloads(
    table: pd.DataFrame, measure: str, has_several_sets: bool, suited: dict[str, Measure]
) -> None:
    def grid() -> ScoreGrid:
        return (
            _grid_of_sets(table, measure)
            if has_several_sets
            else _grid_of_one(table, measure, suited)
        )

    files: dict[str, tuple[str, Callable[[], str], str]] = {
        "CSV": ("scores.csv", partial(to_csv, table), "Every metric, with its spread."),
        "LaTeX": ("scores.tex", lambda: grid().latex(), "The table of this metric."),
    }
    for title, (name, build, purpose) in files.items():
        session.download_button(title, name, build, help=purpose, icon=":material/download:")


def _grid_of_sets(table: pd.DataFrame, measure: str) -> ScoreGrid:
    return tables.by_dataset(table, measure, MEASURES[measure].is_loss)


def _grid_of_one(rows: pd.DataFrame, measure: str, suited: dict[str, Measure]) -> ScoreGrid:
    return tables.by_measure(rows, [measure, "size", "seconds"], suited)


def _choose_data_set(comparison: Comparison, table: pd.DataFrame) -> pd.DataFrame:
    """Return the table's rows for one data set, which the visitor picks if there are several."""
    names = list(comparison.datasets)
    if len(names) == 1:
        return table
    name = st.selectbox(
        "Results on", names, key="compare shown set", width=300, persist_state="session"
    )
    return table[table["dataset"] == name]


def _score_against_size(comparison: Comparison, table: pd.DataFrame, measure: str) -> None:
    numbers, chart = st.columns(2)
    suited = _suited(comparison)
    with numbers:
        rows = _choose_data_set(comparison, table)
        if sentence := leader(rows, measure, suited):
            st.text(f"On {rows['dataset'].iloc[0]}, {sentence}")
        grid = _grid_of_one(rows, measure, suited)
        text_table.show_scores(grid.texts, grid.best)
        if len(comparison.datasets) == 1:
            st.caption(
                f"One data set is too few to test whether a learner is better in general. That "
                f"takes at least {FEWEST_SETS}."
            )
    if sentence:
        with chart:
            live_chart.show(
                result_charts.score_by_size(rows, measure, suited[measure].title), "compare size"
            )
            st.caption(MEASURES["size"].help)


def _every_metric(comparison: Comparison, table: pd.DataFrame, _: str) -> None:
    suited = _suited(comparison)
    grid = tables.by_measure(_choose_data_set(comparison, table), list(suited), suited)
    meanings = pd.Series({measure.title: measure.help for measure in suited.values()})
    # If some scores are missing, the grid has one more row, whose meaning is the grid's notice.
    texts = grid.texts.T.assign(meaning=meanings).fillna(grid.notice)
    text_table.show_scores(texts, grid.best.T.assign(meaning=False))


def _ranking(table: pd.DataFrame, measure: str, control: str | None = None) -> Ranking:
    return Ranking(table, measure, is_loss=MEASURES[measure].is_loss, control=control)


def _all_sets(comparison: Comparison, table: pd.DataFrame, measure: str) -> None:
    try:
        st.text(conclusions(_ranking(table, measure))["Mean ranks"])
    except DataError as error:
        st.text(str(error))
    grid = _grid_of_sets(table, measure)
    text_table.show_scores(grid.texts, grid.best)
    title = _suited(comparison)[measure].title
    live_chart.show(result_charts.score_by_set(table, measure, title), "compare sets")


def _ranks(comparison: Comparison, table: pd.DataFrame, measure: str) -> None:
    chart, words = st.columns(2, gap="medium")
    # Every learner is offered, ranked or not, so that the choice stays as the results come in.
    learners = list(comparison.learners)
    control = words.selectbox(
        "Test the others against",
        learners,
        help="Choose the learner that your question is about, before you see which is best.",
        **_viewing("control", learners),
    )
    try:
        ranking = _ranking(table, measure)
    except DataError as error:
        chart.text(str(error))
        return
    if control in ranking.scores:
        ranking = _ranking(table, measure, control)
    else:
        ranking.notices.append(
            f"The tests are against the best, {ranking.control}, instead of {control}."
        )
    with words:
        safe_text.show_notices(ranking.notices)
        for title, text in conclusions(ranking).items():
            st.html(f"<b>{title}.</b> {html.escape(text)}")
        text_table.show_scores(tables.against_control(ranking), corner=f"{ranking.control} against")
    with chart:
        title = _suited(comparison)[measure].title
        live_chart.show(result_charts.critical_difference(ranking, title), "compare ranks")
        safe_text.show_caption([result_charts.band_text(ranking)])
