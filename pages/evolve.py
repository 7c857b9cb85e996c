"""Is it learning, and what does this parameter do?"""

import streamlit as st

from mlcore.data.notices import counted
from mlcore.evaluation.inspection import PART_NAMES
from mlcore.metrics import METRICS
from mlcore.runs import warmup
from mlcore.runs.background import Run
from pages.components import live_chart, parameters, rule_text, run_charts, session, style

PACES = {"Slow": 1.0, "Easy to watch": 0.15, "Fastest": 0.0}
HEIGHT = 440
TICK_SECONDS = 0.3
COMPILING = (
    "The engine is being compiled for this computer. That takes about a minute the first time, "
    "and is then kept."
)
CHART_HELP = (
    "**Score**: how well the rule set predicts. Training never sees the held-out rows; the "
    "baseline always predicts the commonest labels.\n\n**Fitness**: how good single rules are. "
    "Under weighted voting it is what a rule adds to those already found, so it falls as less is "
    "left to explain.\n\n**Diversity**: the share of the population that are different rules."
)


def start(paused: bool) -> None:
    pace = PACES[st.session_state.pace]
    session.set_run(Run(*session.current_data(), parameters.learner(), pace, paused))
    st.rerun()


@st.dialog("Replace your edited rules?")
def confirm_start(paused: bool) -> None:
    st.markdown("A new run replaces them. To keep them, first download them on the Rules page.")
    if st.button("Start a new run", type="primary"):
        start(paused)


def controls(run: Run | None) -> None:
    # A run on other data than the current gives way to a new one.
    going = run if run and not run.over else None
    own = going if going and going.data is session.current_data()[0] else None
    bench = session.current_bench()
    begin = confirm_start if bench and bench.is_edited else start
    with st.container(horizontal=True, vertical_alignment="center"):
        if own is None:
            started = st.button("Start", "start", type="primary", width=90)
        elif own.paused:
            st.button("Resume", "resume", on_click=own.resume, type="primary", width=90)
        else:
            st.button("Pause", "pause", on_click=own.pause, width=90)
        step_help = "Breed one generation, and pause. If no run is going, this begins one."
        stepped = st.button("Step", help=step_help, on_click=own.step if own else None)
        st.button(
            "Stop",
            help="End the run, and keep its rules so far.",
            on_click=going.stop if going else None,
            disabled=going is None,
        )
        names = {seconds: name for name, seconds in PACES.items()}
        st.session_state.setdefault("pace", names[run.pace] if run else "Easy to watch")
        pace = st.segmented_control(
            "Pace",
            list(PACES),
            required=True,
            label_visibility="collapsed",
            key="pace",
            persist_state="session",
        )
        if going:
            going.pace = PACES[str(pace)]
        elif bench:
            st.space("stretch")
            if st.button("Next: read the rules", type="primary"):
                st.switch_page("pages/rules.py")
    if own is None and (started or stepped):
        begin(paused=stepped)


def headline(run: Run, generation: float) -> str:
    state = "Running" if run.status == "preparing" else run.status.capitalize()
    text = f"**{state}**, generation {generation:.0f} of {run.learner.generations}."
    if not generation and run.status == "running" and warmup.is_compiling():
        return f"{text} {COMPILING}"
    if run.latest is None:
        return text
    tried, metric = run.latest[1], run.learner.objective
    part = tried.parts[0]
    return (
        f"{text} {METRICS[metric].title} is **{tried.score(metric, part):.3f}** on "
        f"{PART_NAMES[part]} rows, against a baseline of {tried.baseline_scores(part)[metric]:.3f}."
    )


def show_run(run: Run, was_over: bool) -> None:
    if run.over and not was_over:
        st.rerun()  # The buttons change, and the ticking ends.
    if run.status == "failed":
        style.show_error(f"The run failed: {run.error}")
    elif not (rows := run.watch()):
        st.info(f"{COMPILING} The run then begins." if warmup.is_compiling() else "Preparing…")
    else:
        st.markdown(headline(run, rows[-1]["generation"]), help=CHART_HELP)
        charts, best = st.columns([3, 2])
        with charts:
            live_chart.show(run_charts.progress(run, rows, HEIGHT), "progress")
        if run.latest:
            rules = run.latest[1].rules
            title = counted(len(rules), "rule") + ("" if run.over else ", the best so far")
            listed = rule_text.rule_list(rules, range(len(rules)), most=40)
            if run.over and not len(rules):
                listed = rule_text.note(rule_text.WHY_NONE)
            best.container(height=HEIGHT).html(f"<b>{title}</b>{listed}")


def show_empty(was_compiling: bool) -> None:
    if was_compiling and not warmup.is_compiling():
        st.rerun()
    st.markdown("Press **Start** to breed rules for the current data, and watch them improve.")
    if was_compiling:
        st.info(COMPILING)


settings, answer = st.columns([1, 4], gap="medium")
with settings:
    parameters.panel()
with answer:
    current = session.current_run()
    over = current is None or current.over
    controls(current)
    if current is None:
        compiling = warmup.is_compiling()
        st.fragment(show_empty, run_every=1 if compiling else None)(compiling)
    else:
        st.fragment(show_run, run_every=None if over else TICK_SECONDS)(current, over)
