"""The current run on the Evolve page: where it stands, its charts, and any generation's rules."""

from collections.abc import Callable

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlcore.evaluation.inspection import PART_NAMES
from mlcore.evolution.state import EDITION
from mlcore.evolution.stopping import REASONS
from mlcore.learners.base import whole_row_notice
from mlcore.metrics import metric_for
from mlcore.rules import rule_html
from mlcore.runs.jobs import warmup
from mlcore.runs.jobs.history import Look
from mlcore.runs.jobs.run import Run
from mlcore.support.errors import DataError
from mlcore.support.messages import counted
from pages.state import run_control, server, session
from pages.ui import lesson_links, live_chart, safe_text, style
from pages.views.shared import births, run_charts, score_views

View = Callable[[Run, Look, DeltaGenerator], None]
"""Draws a chart, and perhaps something in the place beside it."""

HEIGHT, AROUND_CHART = 320, 390
"""The chart's least height, and how much of the window's it leaves for the rest of the page."""
MOST_RULES = 60
MOST_LABELS = 16
OLDER_SEARCH = (
    "An earlier release began this run, and the search has changed since. What it showed is kept, "
    "but Resume, Continue and Replay may find other rules than it would have."
)
_HELP = (
    "**Score**: how well the rule set predicts. Training never sees the held-out rows. "
    f"{score_views.BASELINE_HELP} A mark shows where one of the listed rules "
    "was born. Click it to see the parents.\n\n**Fitness**: the evidence that a single rule is no "
    "accident. Under weighted voting it is what a rule adds to those already found, so it falls as "
    "less is left to explain.\n\n**Population**: each dot is a rule, judged on the labels that it "
    "is fittest for. A token winner is the fittest rule for a good part of its rows."
    "\n\n**Diversity**: the share of the population that are different rules."
) + lesson_links.link("tokens")


def progress() -> None:
    _follow(_curves_and_rules)


def population() -> None:
    _follow(_population)


def _follow(view: View) -> None:
    """Draw a view of the current run, and keep it up to date while there is news."""
    if (run := session.visit().run) is None:
        session.follow(_invitation, 1 if warmup.is_compiling() else None, warmup.is_compiling)
        return
    # A paused run may be resumed by its owner, or in another tab.
    seconds = server.tick_seconds() if run.is_active else 3 if run.paused else None
    session.follow(lambda: _tick(run, view), seconds, lambda: stance(run))


def stance(run: Run | None) -> tuple[bool, bool] | None:
    """Return what the buttons and the ticking depend on."""
    return (run.is_active, run.paused) if run else None


def _invitation() -> None:
    st.markdown("Press **Start** to breed rules for the current data, and watch them improve.")
    if warmup.is_compiling():
        st.info(style.COMPILING)


def _tick(run: Run, view: View) -> None:
    run.watch()
    if run.status == "failed":
        safe_text.show_error(f"The run failed: {run.error}")
    elif run.model.editor is None and not run.is_active:
        ended = f"**{run.status.capitalize()}** before it had any rules, so nothing is stored."
        st.info(f"{ended} {run.error} Use fewer rows or labels." if run.error else ended)
    elif run.latest is None or run.model.editor is None:
        waiting = "Choosing the first rules…" if run.record.progress else "Preparing the data…"
        if warmup.is_compiling():
            waiting = f"{style.COMPILING} The run then begins."
        st.info(style.queue_text(run.place) or waiting)
    else:
        key = f"viewed_{run.id}_{run.record.generation}_{run.record.kept}"
        look = run.latest if run.is_active else _viewed(run, key)
        charts, beside = st.columns([3, 2]) if view is _curves_and_rules else [st.container()] * 2
        with charts:
            st.markdown(_headline(run, look), help=_HELP)
            view(run, look, beside)
            if not run.is_active and run.record.generation:
                _timeline(run, key)
            _captions(run)


def _captions(run: Run) -> None:
    record = run.record
    if record.chosen is not None and record.kept < record.generation:
        st.caption(
            f"The run's model stays that of generation {record.kept}, which was kept or "
            "edited. To take another, drag to it and press **Keep this one**."
        )
    elif not run.is_active and record.kept < record.generation:
        st.caption(
            f"The run's model is that of generation {record.kept}, the last whose rules "
            "were worked out in time. To take a later one, drag to it and keep it."
        )
    if record.settings_at(0).needs_whole_rows:
        data, train = run.subject.data, run.subject.split.train
        if notice := whole_row_notice("This run", data.labelled[train], data.annotated[train]):
            st.caption(notice)
    if record.search != EDITION:
        st.caption(OLDER_SEARCH)
    if changes := run_charts.changes_text(record):
        st.caption(changes)


def _viewed(run: Run, key: str) -> Look:
    """Return the generation that the slider `key` is at.

    The kept one is shown as the model has it: at its size, and with its edits.
    """
    editor, generation = run.model.editor, st.session_state.get(key)
    assert editor is not None
    if generation not in (None, editor.generation):
        try:
            return run.look(generation)
        except DataError as error:
            if run.is_deleted:  # While its rules were being worked out. The whole page says so.
                st.rerun()
            safe_text.show_error(error)
            st.session_state[key] = editor.generation  # Or else each drawing would try again.
    return Look(editor.generation, editor.current)


def _headline(run: Run, look: Look) -> str:
    record, metric, tried = run.record, run.record.settings.objective, look.tried
    text, total = (
        f"**{run.status.capitalize()}**, generation {record.generation}",
        record.planned_generations,
    )
    text += ". " if total is None else f" of {max(total, record.generation)}. "
    if not run.is_active and look.generation != record.generation:
        text += f"In generation {look.generation}, "
    part = tried.parts[0]
    text += f"{metric_for(metric, tried.target).title} is **{tried.score(metric, part):.3f}** on "
    text += f"{PART_NAMES[part]} rows, against a baseline of {record.baselines[metric]:.3f}"
    earlier = None if run.is_active else run_control.previous(session.visit())
    if earlier and (score := earlier.figures.get(f"{part}_{metric}")) is not None:
        text += f" :gray[and the previous run's {score:.3f}]"
    if not record.generation and run.is_active and warmup.is_compiling():
        return f"{text}. {style.COMPILING}"
    if run.status == "finished" and record.ending in REASONS:
        return f"{text}. :gray[{REASONS[record.ending]}]"
    if run.status == "stopped" and run.error:
        return f"{text}. :gray[It was stopped to stay within this server's limits for one run.]"
    return f"{text}. {style.queue_text(run.place)}"


def _timeline(run: Run, key: str) -> None:
    record, visit = run.record, session.visit()
    with st.container(horizontal=True, vertical_alignment="center", key="timeline"):
        st.markdown("Generation", width="content")
        st.session_state.setdefault(key, record.kept)
        viewed = st.slider(
            "Generation",
            0,
            record.generation,
            key=key,
            label_visibility="collapsed",
            persist_state="session",  # Or else it shows 0 if the browser missed its first drawing.
        )
        if run is not visit.own_run:
            return
        if st.button(
            "Keep this one",
            help="Make these the run's rules, for the Rules and Predict pages. Picking by the "
            "held-out score makes that score optimistic.",
            disabled=viewed == record.kept and (run.over or record.chosen is not None),
        ):
            session.doing(run_control.keep, visit, run, viewed)()
            st.rerun()
        total = run_control.continue_to(visit, run)
        title = "Continue" if total is None else f"Continue to {total:,}"
        if (
            run.over
            and total != record.generation
            and run.has_time_left
            and st.button(title, help="Set **Generations** to go further.")
        ):
            session.doing(run_control.go_on, visit, run, total)()
            st.rerun()


def _curves_and_rules(run: Run, look: Look, beside: DeltaGenerator) -> None:
    rules, known = look.tried.rules, run.history.origins_at(look.generation)
    origins, viewed = list(map(known.of, rules)), None if run.is_active else look.generation
    previous = run_control.previous(session.visit())
    chart = run_charts.progress(run.record, HEIGHT, previous, viewed, origins)
    chart["layout"]["meta"]["around"] = AROUND_CHART
    st.html(births.legend(origins))
    clicked = live_chart.show(chart, "progress", clickable=not run.is_active)
    places = [n for n, own in enumerate(origins) if own and own.generation == clicked]
    title = style.size_text(len(rules), rules.n_conditions) + ", the best so far" * run.is_active
    if not run.is_active and look.generation == run.record.kept and run.record.edited:
        title += ", as on the Rules page"
    below = [births.line(own, bool(places)) for own in origins]
    listed = rule_html.rule_list(rules, places or range(len(rules)), MOST_RULES, below)
    if places:
        title = f"Born in generation {clicked}"
    elif run.over and not len(rules):
        listed = rule_html.note(style.WHY_NONE)
    else:
        listed += rule_html.last_line(rules)
    with beside.container(height=HEIGHT, key="run-rules"):
        st.html(f'<div data-testid="run-rules"><b>{title}</b>{listed}</div>')
        if places:
            st.button("Show all rules")  # The next drawing has forgotten the click.


def _population(run: Run, look: Look, _: DeltaGenerator) -> None:
    by_frequency = run.subject.data.Y.columns[
        np.argsort(-look.tried.truth.sum(axis=0), kind="stable")
    ]
    steps = np.linspace(0, len(by_frequency) - 1, min(MOST_LABELS, len(by_frequency)))
    labels, chart = list(by_frequency[steps.round().astype(int)]), st.container()
    if len(by_frequency) > MOST_LABELS:
        picked = st.multiselect(
            "Labels to show",
            by_frequency,
            max_selections=MOST_LABELS,
            placeholder=f"Shown: {MOST_LABELS} of {counted(len(by_frequency), 'label')}, from the "
            "commonest to the rarest. Choose others here.",
            label_visibility="collapsed",
        )
        labels = picked or labels
    generation = run.record.generation if run.is_active else look.generation
    with chart:
        live_chart.show(run_charts.population(run, generation, labels, HEIGHT), "population")
    previous, viewed = run_control.previous(session.visit()), None if run.is_active else generation
    live_chart.show(run_charts.size_and_diversity(run.record, 200, previous, viewed), "size")
