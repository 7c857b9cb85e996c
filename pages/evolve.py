"""Is it learning, and what does this parameter do?"""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mlcore.runs.jobs.run import Run
from pages.state import run_control, session
from pages.state.visit import PACES
from pages.ui import controls, style
from pages.views.evolve import (
    cross_validating,
    knobs,
    run_progress,
    settings_panel,
    sweeping,
    voting_advice,
)

# A live try that ends this soon is drawn once, whole. A longer one is drawn as it goes, which puts
# off its end by about as much.
LIVE_END_SECONDS = 0.7
# Until a try has rules, the last one's stay in view, but for no longer than this.
LIVE_RULES_SECONDS = 1.0
LIVE_HELP = (
    "Each change of a setting makes a new run at once, with the previous one faint behind it. "
    "Only the latest try is kept, unless you press **Keep this try**."
)
visit = session.visit()


def start_callback(paused: bool = False) -> Callable[[], None]:
    return session.doing(run_control.start, visit, visit.run, paused)


def command_callback(run: Run, command: Callable[[Run], None]) -> Callable[[], None]:
    return session.doing(run_control.send_command, visit, run, command)


def run_buttons(run: Run | None) -> None:
    """Show Start, Pause or Resume, and then Step, Stop and the pace."""
    going = run if run and not run.over else None
    # A run on other data than the current gives way to a new one.
    steered = going if going and run_control.is_on_current_data(visit, going) else None
    if steered is None:
        # With rules to read, "Next: read the rules" is the button that stands out.
        has_result = run and run.latest and run_control.is_on_current_data(visit, run)
        st.button(
            "Start",
            f"start {visit.run and visit.run.id}",
            type="secondary" if has_result else "primary",
            width=90,
            on_click=start_callback(),
        )
    elif steered.paused:
        st.button(
            "Resume",
            "resume",
            on_click=command_callback(steered, Run.resume),
            type="primary",
            width=90,
        )
    else:
        st.button("Pause", "pause", on_click=command_callback(steered, Run.pause), width=90)
    st.button(
        "Step",
        "step",
        help="Breed one generation, and pause. If no run is going, this begins one.",
        on_click=command_callback(steered, Run.step) if steered else start_callback(paused=True),
    )
    st.button(
        "Stop",
        help="End the run, and keep its rules so far.",
        on_click=command_callback(going, Run.stop) if going else None,
        disabled=going is None,
    )
    st.segmented_control(
        "Pace",
        list(PACES),
        required=True,
        label_visibility="collapsed",
        **controls.showing("pace", visit.pace, partial(setattr, visit, "pace")),
    )
    if going:
        going.pace = run_control.pace(visit)


def live_buttons(run: Run | None) -> None:
    is_try = run is not None and run.record.is_try
    st.button(
        "Keep this try" if is_try or run is None else "Kept",
        help="Add it to the Runs page for good. Editing its rules does that too.",
        on_click=session.doing(run_control.change, visit, run, Run.keep_try) if run else None,
        disabled=not is_try,
    )
    if run and run.is_active:
        st.button("Stop", on_click=command_callback(run, Run.stop))
    elif run and run.paused:
        st.button("Resume", on_click=command_callback(run, Run.resume))
    st.caption("Change any setting to learn the rules again.", width="content")


def top_bar(run: Run | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if visit.is_live:
            live_buttons(run)
        else:
            run_buttons(run)
        st.space("stretch")
        st.toggle(
            "Live",
            help=LIVE_HELP,
            **controls.showing("live", visit.is_live, partial(setattr, visit, "is_live")),
        )
        # Unlike `run`, this may be one that someone else has shared.
        has_rules = visit.run and visit.run.latest and not visit.run.is_active
        if st.button("Next: read the rules", type="primary", disabled=not has_rules):
            visit.model_file = None
            st.switch_page("pages/rules.py")


def wait_for_try(run: Run) -> None:
    if not run.wait(LIVE_END_SECONDS):
        run.has_rules.wait(LIVE_RULES_SECONDS)


def notes(run: Run | None) -> None:
    """Show at most one line of advice about the run."""
    if run and run.over:
        voting_advice.show(run)
    if run is None or run.over or not run_control.is_on_current_data(visit, run):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if titles := run_control.needing_restart(visit.chosen, run):
            st.markdown(
                f":orange[Changing {' and '.join(titles)} takes a new run.] Until you restart "
                "or change it back, this run ignores all your changes.",
                width="content",
            )
            st.button("Restart", f"restart {run.id}", on_click=start_callback())
        elif run.status == "interrupted":
            st.markdown("The server stopped during this run. **Resume** goes on from here.")


settings, answer = st.columns([1, 4], gap="medium")
with settings, st.container(height=600, border=False, gap="xsmall", key="settings-panel"):
    settings_panel.show(session.doing(run_control.choose_settings, visit))
session.do(run_control.follow_live, visit)
current = visit.owned_run
if current and current.is_urgent:
    wait_for_try(current)
activity_before = run_progress.activity(current)
with answer:
    top_bar(current)
    with st.container():
        notes(current)
    views = {
        "Progress": run_progress.progress,
        "Population": run_progress.population,
        "Knobs": knobs.show,
        "Sweep": sweeping.show,
        "Cross-validation": cross_validating.show,
    }
    if st.session_state.pop(knobs.OPENS_SWEEP, False):
        st.session_state.evolve_view = "Sweep"
    style.tabs("evolve_view", views)
if run_progress.activity(current) != activity_before:
    st.rerun()  # The run ended after its buttons were drawn.
