"""What the settings do to runs: begin one, change one that is going, or replace a live try."""

from typing import Any

from mlcore.evolution.settings import SHAPING
from mlcore.evolution.state import SEARCH
from mlcore.evolution.stopping import ending
from mlcore.runs.editing.guidance_check import checked_guidance
from mlcore.runs.jobs import other_voting
from mlcore.runs.jobs.run import Run
from mlcore.runs.record import Record
from pages.state.parameters import DECLARED, MOST_GENERATIONS, Chosen
from pages.state.visit import PACES, USUAL_PACE, Visit

MORE_GENERATIONS = 10


def pace(visit: Visit) -> float:
    return 0.0 if visit.is_live else PACES[visit.pace]


def previous(visit: Visit) -> Record | None:
    """Return the run before the current one, if both learned from the same rows."""
    earlier, run = visit.previous, visit.run
    return (
        earlier if earlier and run and earlier.rows_checksum == run.record.rows_checksum else None
    )


def take_up(visit: Visit, run: Run) -> None:
    """Make a run the current one, with its data and its settings."""
    visit.set_run(run)
    visit.subject, visit.chosen = run.subject, Chosen.of(run.record)
    visit.previous, visit.is_live = None, False
    visit.files_guided = run.subject.origin.files.digest
    if not run.over:
        visit.pace = next(name for name, own in PACES.items() if own == run.pace)


def replay(visit: Visit, original: Run) -> None:
    take_up(visit, visit.store.replay(visit.owner, original, PACES[USUAL_PACE]))
    visit.previous = original.record
    if original.record.search != SEARCH:
        visit.messages.append(
            "The search has changed since the original was made, so the rules may differ."
        )


def start(visit: Visit, after: Run | None, paused: bool = False, parent: str = "") -> None:
    """Begin a run with the chosen settings. It ends the current one, and replaces a live try.

    `after` is the run that was on screen. If another has begun since, this is a second click.
    """
    if visit.run is not after and visit.run is not None:
        return
    chosen, old = visit.chosen, visit.own_run
    replaces = old is not None and old.record.is_try and visit.is_live
    name = old.record.name if old and replaces else ""
    checked_guidance(chosen.settings, visit.subject.data)
    record = Record(
        name, chosen["learner"], chosen.settings, chosen["seed"], visit.is_live, parent=parent
    )
    run = visit.store.new(visit.owner, record, visit.subject)
    run.pace = 0.0 if parent else pace(visit)
    if old:
        other_voting.give_up(old)
    if old and not replaces:
        old.stop()
    elif old:
        old.give_way()
    run.step() if paused else run.resume()
    # A try that was cut short is no fair comparison, so the one before it stays in view.
    if visit.run and (visit.run.status == "finished" or not replaces):
        visit.previous = visit.run.record
    visit.set_run(run)
    if old and replaces:
        visit.store.delete(visit.owner, old.id)


def follow_live(visit: Visit) -> None:
    """In live mode, begin a try unless the current run is the one that the settings ask for."""
    run = visit.run
    if visit.is_live and not (
        run
        and fits_data(visit, run)
        and not needing_restart(visit, run)
        and vars(run.record.settings) == vars(visit.chosen.settings)
    ):
        start(visit, run)


def set_values(visit: Visit, values: dict[str, Any]) -> None:
    """Choose settings. A run that is going takes all of them, or while it cannot, none."""
    visit.chosen, run = visit.chosen.but(values), visit.own_run
    is_going = run and not run.over and not visit.is_live
    if run and is_going and fits_data(visit, run) and not needing_restart(visit, run):
        run.change(**vars(visit.chosen.settings))


def fits_data(visit: Visit, run: Run) -> bool:
    return run.subject.has_rows_of(visit.subject)


def needing_restart(visit: Visit, run: Run) -> list[str]:
    """Return the titles of the chosen settings that a run lacks and cannot take."""
    own = Chosen.of(run.record)
    return [DECLARED[n].title for n in (*SHAPING, "learner", "seed") if own[n] != visit.chosen[n]]


def continue_to(visit: Visit, run: Run) -> int | None:
    """Return the total that a run which is over would go on to, or None: until it stops itself."""
    wanted, done = visit.chosen["generations"], run.record.generation
    if ending(wanted, run.record.progress) is None:
        return wanted
    return min(done + MORE_GENERATIONS, MOST_GENERATIONS)


def go_on(visit: Visit, run: Run, total: int | None) -> None:
    chosen = visit.chosen = visit.chosen.but({"generations": total})
    run.change(**{"generations": total} if needing_restart(visit, run) else vars(chosen.settings))
    run.pace = pace(visit)
    other_voting.give_up(run)
    run.resume()
