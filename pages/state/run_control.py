"""What the settings do to runs: begin one, change one that is going, or replace a live try."""

from typing import Any

import streamlit as st

from mlcore.evolution.settings import PARAMETERS, SHAPING
from mlcore.runs.record import Record
from mlcore.runs.run import Run
from pages.state import parameters, server, session, visitors

PACES = {"Slow": 1.0, "Easy to watch": 0.15, "Fastest": 0.0}
MORE_GENERATIONS = 10


def is_live() -> bool:
    return st.session_state.get("live", False)


def pace() -> float:
    return 0.0 if is_live() else PACES[st.session_state.get("pace") or "Easy to watch"]


def previous() -> Record | None:
    """Return the run before the current one, if both learned from the same rows."""
    earlier, run = st.session_state.get("previous"), session.current_run()
    is_alike = earlier and run and earlier.rows_checksum == run.record.rows_checksum
    return earlier if is_alike else None


def take_up(run: Run) -> None:
    """Make a run the current one, with its data and its settings."""
    session.set_run(run)
    session.set_data(*run.subject)
    record = run.record
    parameters.chosen().update(vars(record.settings), learner=record.learner, seed=record.seed)
    st.session_state.update(previous=None, live=False)
    if not run.over:
        st.session_state.pace = next(name for name, own in PACES.items() if own == run.pace)


def start(paused: bool = False) -> None:
    """Begin a run with the chosen settings. It ends the current one, and replaces a live try."""
    chosen, old, owner = parameters.chosen(), session.own_run(), visitors.owner()
    replaces = old is not None and old.record.is_try and is_live()
    name = old.record.name if old and replaces else ""
    record = Record(name, chosen["learner"], parameters.settings(), chosen["seed"], is_live())
    run = server.STORE.new(owner, record, session.current_subject())
    run.pace = pace()
    if old and not replaces:
        old.stop()
    elif old:
        old.give_way()
    run.step() if paused else run.resume()
    # A try that was cut short is no fair comparison, so the one before it stays in view.
    if (shown := session.current_run()) and (shown.status == "finished" or not replaces):
        st.session_state.previous = shown.record
    session.set_run(run)
    if old and replaces:
        server.STORE.delete(owner, old.id)


def follow_live() -> None:
    """In live mode, begin a try unless the current run is the one that the settings ask for."""
    run = session.current_run()
    if is_live() and not (
        run
        and fits_data(run)
        and not needing_restart(run)
        and vars(run.record.settings) == vars(parameters.settings())
    ):
        start()


def set_values(values: dict[str, Any]) -> None:
    """Choose settings. A run that is going takes them from its next generation, if it can."""
    chosen, run = parameters.chosen(), session.own_run()
    changed = {name: value for name, value in values.items() if value != chosen[name]}
    chosen.update(changed)
    can_follow = changed.keys() <= PARAMETERS.keys() - SHAPING
    if run and not run.over and fits_data(run) and can_follow and not is_live():
        run.change(**changed)


def fits_data(run: Run) -> bool:
    return run.subject.has_rows_of(session.current_subject())


def needing_restart(run: Run) -> list[str]:
    """Return the titles of the chosen settings that a run lacks and cannot take."""
    record, chosen = run.record, parameters.chosen()
    fixed = {name: getattr(record.settings, name) for name in SHAPING}
    fixed |= {"learner": record.learner, "seed": record.seed}
    return [parameters.DECLARED[name].title for name, own in fixed.items() if own != chosen[name]]


def continue_to(run: Run) -> int:
    """Return the total that a run which is over would go on to."""
    wanted, done = parameters.chosen()["generations"], run.record.generation
    return wanted if wanted > done else min(done + MORE_GENERATIONS, parameters.MOST_GENERATIONS)


def go_on(run: Run) -> None:
    parameters.chosen()["generations"] = total = continue_to(run)
    run.change(**{"generations": total} if needing_restart(run) else vars(parameters.settings()))
    run.pace = pace()
    run.resume()
