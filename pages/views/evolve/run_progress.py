"""The current run on the Evolve page: where it stands, its charts, and any generation's rules."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlcore.evaluation.inspection import PART_NAMES
from mlcore.evolution.edition import EDITION
from mlcore.evolution.stopping import REASONS
from mlcore.learners.base import whole_row_notice
from mlcore.metrics import metric_for
from mlcore.rules.display import rule_html
from mlcore.runs.jobs import curve_filling
from mlcore.runs.jobs.history import Look
from mlcore.runs.jobs.run import Run
from mlcore.support.errors import DataError
from mlcore.warmup.precompiling import PRECOMPILER
from pages.state import run_control, server, session
from pages.ui import lesson_links, live_chart, safe_text, style
from pages.views.evolve import competition, population_charts
from pages.views.shared import births, run_charts, score_views


class ChartPlaces(NamedTuple):
    """The places around a view's main chart."""

    beside: DeltaGenerator
    below: DeltaGenerator


View = Callable[[Run, Look, ChartPlaces], None]

# In pixels: the chart's least height, and what the rest of the page takes of the window's.
HEIGHT = 360
AROUND_CHART = 360
MOST_RULES = 60  # The list is sent anew at each tick. The Rules page has them all.
# How often to ask for news when there is little: of a curve being filled in, and of a paused run.
FILLING_TICK_SECONDS = 1
PAUSED_TICK_SECONDS = 3
# At the usual pace, redrawing would take nearly half a core from the compiler.
COMPILING_TICK_SECONDS = 1.0
OLDER_SEARCH = "An earlier release made this run. Continuing or replaying it may find other rules."
_HELP = (
    "**Score**: how well the rule set predicts. Training never sees the held-out rows. "
    f"{score_views.BASELINE_HELP} A dot that no line joins is a generation whose "
    "neighbours have not been scored.\n\n**Marks**: when and how the listed rules were born. "
    "Click one to see its rules and their parents.\n\n**Fitness**: the evidence that a single "
    "rule is no accident. Under weighted voting it is what a rule adds to those already found, so "
    "it falls as less is left to explain.\n\n"
    "**Tokens**: each training row that has a label is a token. Rules "
    "compete for them, and a *token winner* is the fittest rule for a good part of its rows."
) + lesson_links.link("tokens")


def progress() -> None:
    _follow(_curves_and_rules)


def population() -> None:
    _follow(_population)


def _follow(view: View) -> None:
    """Draw a view of the current run, and keep it up to date while there is news."""
    is_compiling = _is_compiling()
    if (run := session.visit().run) is None:
        session.follow(_invitation, COMPILING_TICK_SECONDS if is_compiling else None, _is_compiling)
        return
    filler = curve_filling.fill_curve(run, session.visit().owner)

    def is_filling() -> bool:
        return filler is not None and filler.is_active

    seconds: float | None = None
    if run.is_active and is_compiling:
        seconds = COMPILING_TICK_SECONDS
    elif run.is_active:
        seconds = server.QUICK_TICK_SECONDS if run.is_urgent else server.tick_seconds()
    elif filler:
        seconds = max(FILLING_TICK_SECONDS, server.tick_seconds())
    elif run.paused:  # It may be resumed by its owner, or in another tab.
        seconds = PAUSED_TICK_SECONDS
    was_filling = filler is not None
    session.follow(
        lambda: _tick(run, view, was_filling),
        seconds,
        lambda: (activity(run), is_filling(), _is_compiling()),
    )


def activity(run: Run | None) -> tuple[bool, bool] | None:
    """Return whether a run is active, and whether paused. The page's buttons depend on that."""
    return (run.is_active, run.paused) if run else None


def _invitation() -> None:
    st.markdown("Press **Start** to breed rules for the current data, and watch them improve.")
    _compiling_bar()


def _is_compiling() -> bool:
    return PRECOMPILER.progress() is not None


def _compiling_bar() -> None:
    if compiling := PRECOMPILER.progress():
        st.progress(compiling.share_done, compiling.sentence)


def _tick(run: Run, view: View, is_filling: bool) -> None:
    """Draw the run as it is now."""
    run.watch()
    if run.status == "failed":
        safe_text.show_error(f"The run failed: {run.error}")
    elif run.model.editor is None and not run.is_active:
        ended = f"**{run.status.capitalize()}** before it had any rules, so nothing is stored."
        st.info(f"{ended} {run.error} Use fewer rows or labels." if run.error else ended)
    elif run.latest is None or run.model.editor is None:
        waiting = "Choosing the first rules…" if run.record.progress else "Preparing the data…"
        st.info(style.queue_text(run.place) or waiting)
        _compiling_bar()
    else:
        # The slider starts afresh when the run gets longer, or another generation is kept.
        key = f"viewed_{run.id}_{run.record.generation}_{run.record.kept}"
        look = run.latest if run.is_active else _viewed(run, key)
        charts, beside = st.columns([3, 2])
        page = ChartPlaces(beside, below=st.container())
        with charts:
            st.markdown(_headline(run, look), help=_HELP)
            view(run, look, page)
            if not run.is_active and run.record.generation:
                _timeline(run, key)
            _captions(run, is_filling)


def _captions(run: Run, is_filling: bool) -> None:
    record = run.record
    n_scored = len(record.curve("rules"))
    if not run.is_active and n_scored <= record.generation:
        rest = "The others are being filled in." if is_filling else "Drag to any other to score it."
        st.caption(f"{n_scored:,} of {record.generation + 1:,} generations are scored. {rest}")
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
        data = run.subject.data
        train = run.subject.split.train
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
    editor = run.model.editor
    generation = st.session_state.get(key)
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
    """Say where the run stands, how it scores, and why it has ended or is waiting."""
    record = run.record
    position = f"generation {record.generation}"
    if record.planned_generations is not None:
        position += f" of {max(record.planned_generations, record.generation)}"
    text = f"**{run.status.capitalize()}**, {position}. {_score_text(run, look)}"
    if run.is_active and (compiling := PRECOMPILER.progress()):
        return f"{text}. :gray[{compiling.sentence} {compiling.share_done:.0%} is done.]"
    if run.status == "finished" and record.ending in REASONS:
        return f"{text}. :gray[{REASONS[record.ending]}]"
    if run.status == "stopped" and run.error:
        return f"{text}. :gray[It was stopped to stay within this server's limits for one run.]"
    return f"{text}. {style.queue_text(run.place)}"


def _score_text(run: Run, look: Look) -> str:
    metric = run.record.settings.objective
    tried = look.tried
    part = tried.fairer_part
    text = (
        f"{metric_for(metric, tried.target).title} is **{tried.score(metric, part):.3f}** on "
        f"{PART_NAMES[part]} rows, against a baseline of {run.record.baselines[metric]:.3f}"
    )
    previous = None if run.is_active else run_control.previous_record(session.visit())
    if previous and (score := previous.figures.get(f"{part}_{metric}")) is not None:
        text += f" :gray[and the previous run's {score:.3f}]"
    if _is_edited(run, look):  # The curve shows the rules as they were learned.
        return f"As the rules stand on the Rules page, {text}"
    if look.generation != run.record.generation:
        return f"In generation {look.generation}, {text}"
    return text


def _timeline(run: Run, key: str) -> None:
    """Show the slider of generations, and to the run's owner the buttons that go with it."""
    record = run.record
    visit = session.visit()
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
        if run is not visit.owned_run:
            return
        if st.button(
            "Keep this one",
            help="Make these the run's rules, for the Rules and Predict pages. Picking by the "
            "held-out score makes that score optimistic.",
            disabled=viewed == record.kept and (run.over or record.chosen is not None),
        ):
            session.do(run_control.keep_generation, visit, run, viewed)
            st.rerun()
        total = run_control.next_total(visit, run)
        title = "Continue" if total is None else f"Continue to {total:,}"
        can_continue = run.over and total != record.generation and run.has_time_left
        if can_continue and st.button(title, help="Set **Generations** to go further."):
            session.do(run_control.continue_run, visit, run, total)
            st.rerun()


def _curves_and_rules(run: Run, look: Look, page: ChartPlaces) -> None:
    """Draw the scores and the births. A click on a mark lists only the rules of that litter."""
    rules = look.tried.rules
    known_origins = run.history.origins_at(look.generation)
    origins = {rule.number: known_origins.of(rule) for rule in rules.numbered}
    previous = run_control.previous_record(session.visit())
    litters = births.litters(origins, run_charts.last_on_axis(run.record, previous))
    viewed = None if run.is_active else look.generation
    chart = run_charts.progress(run.record, HEIGHT, previous, viewed, litters)
    chart["layout"]["meta"]["around"] = AROUND_CHART
    key = f"litter_{run.id}"
    if clicked := live_chart.show(chart, "progress", clickable=True):
        st.session_state[key] = clicked
    picked = next((litter for litter in litters if litter.key == st.session_state.get(key)), None)

    birth_lines = [births.line(origin, is_open=picked is not None) for origin in origins.values()]
    with page.beside.container(height=HEIGHT, key="run-rules"):
        if picked:
            places = sorted(map(rules.numbers.index, picked.numbers))
            _list_rules(picked.title, rule_html.rule_list(rules, places, MOST_RULES, birth_lines))
            st.button("Show all rules", on_click=st.session_state.pop, args=(key, None))
        elif run.over and not len(rules):
            _list_rules(_rules_title(run, look), rule_html.note(style.WHY_NONE))
        else:
            listed = rule_html.rule_list(rules, range(len(rules)), MOST_RULES, birth_lines)
            _list_rules(_rules_title(run, look), listed + rule_html.otherwise_line(rules))


def _rules_title(run: Run, look: Look) -> str:
    rules = look.tried.rules
    size = style.size_text(len(rules), rules.n_conditions)
    if run.is_active:
        return f"{size}, as of generation {look.generation}"
    return f"{size}, as on the Rules page" if _is_edited(run, look) else size


def _is_edited(run: Run, look: Look) -> bool:
    return not run.is_active and look.generation == run.record.kept and bool(run.record.edited)


def _list_rules(title: str, html: str) -> None:
    st.html(f'<div data-testid="run-rules"><b>{title}</b>{html}</div>')


def _population(run: Run, look: Look, page: ChartPlaces) -> None:
    generation = run.record.generation if run.is_active else look.generation
    competition.show(run, generation, page.beside)
    with page.below:
        population_charts.show(run, look, generation)
