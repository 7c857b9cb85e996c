"""The page's address, which lets a reload find the tab's data, settings, run and files again.

An address may be copied and handed on, so it gives nothing away. It names a sample and plain
settings, and all else by ids that open only for their owner. An address that names none of them
goes on from the owner's latest.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from mlcore.data.origin import Origin
from mlcore.data.samples import list_samples
from mlcore.evolution.settings import PARAMETERS, SEED
from mlcore.runs.storage.choices import Choices, GuidanceNotes
from mlcore.runs.storage.kept_files import RowsFile
from mlcore.runs.stored import GoneError
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError
from pages.state import data_choice, file_choice, run_control
from pages.state.parameters import DECLARED, ChosenSettings
from pages.state.visit import Visit

_PARSED = DECLARED | {
    "held_out": SEED._replace(limits=(0, 50), default=round(100 * Origin.share)),
    "live": PARAMETERS["archive"]._replace(default=False),
}
_THINGS = {
    "run": "a run",
    "sample": "a sample",
    "data": "data",
    "unread": "an upload",
    "model": "a model file",
    "rows": "a file to predict",
    "notes": "guidance",
}
"""In the order in which they are taken up: a run brings its data, and data its guidance."""
KEYS = {*_PARSED, *_THINGS}


def arrive(visit: Visit, given: Mapping[str, str]) -> None:
    """Take up what an address names. What is wrong in it is told."""
    visit.stored_address = visit.singleton(Choices, "address").values or query(visit)
    if KEYS.isdisjoint(given):
        _follow(visit, visit.stored_address)  # Nobody asked for what has gone since.
    elif gone := _follow(visit, given):
        visit.notices.append(
            f"This address names {' and '.join(gone)} that was deleted, or is not shared with "
            "you. You have the rest."
        )


def remember(visit: Visit) -> None:
    """Store the address as the owner's latest, and the guidance that it names."""
    if (now := query(visit)) == visit.stored_address:
        return
    if notes := _unused_guidance(visit):
        file_choice.keep(visit, notes)
    visit.gate.overwrite(visit.singleton(Choices, "address"), dict(now))
    visit.stored_address = now


def is_untouched(visit: Visit) -> bool:
    """Whether the owner's address has never named more than the sample that everyone opens on."""
    opening = {"sample": next(iter(list_samples()))}
    return query(visit) == opening and not visit.singleton(Choices, "address").values


def query(visit: Visit) -> dict[str, str]:
    """Settings at their defaults are left out, unless the run would bring others."""
    origin, run, chosen = visit.subject.origin, visit.run, visit.chosen
    wanted = _sample_values(origin)
    if visit.upload:
        wanted["data"] = visit.upload.key
    elif origin.is_plain_sample and run and _corrects(run.subject.origin, origin):
        wanted["data"] = wanted["sample"]  # Or else the run's corrections would come back.
    runs = ChosenSettings.of_run(run.record) if run else chosen
    changed = {name: value for name, value in chosen.items() if value != runs[name]}
    wanted |= _as_text(_but_guidance(chosen.non_default) or _but_guidance(changed))
    if notes := _unused_guidance(visit):
        wanted["notes"] = notes.key
    elif not chosen["guidance"] and runs["guidance"]:
        wanted["guidance"] = "none"
    if visit.is_live:
        wanted["live"] = "true"
    files = {"unread": visit.refused, "model": visit.model_file, "rows": visit.new_rows}
    wanted |= {name: file.key for name, file in files.items() if file}
    if run:
        wanted["run"] = run.id
    return wanted


def settings_query(visit: Visit) -> dict[str, str]:
    """Return what a link for others holds: the sample and all its settings, and nothing else.

    On any other data it holds the settings alone, since guidance speaks of the data.
    """
    origin, chosen = visit.subject.origin, visit.chosen
    wanted = _sample_values(origin) | _as_text(_but_guidance(chosen.non_default))
    if origin.is_plain_sample and chosen["guidance"]:
        with suppress(DataError):  # What does not fit the sample was written for other data.
            visit.subject.guidance(chosen.settings)
            wanted["guidance"] = chosen["guidance"]
    if visit.is_live:
        wanted["live"] = "true"
    # An address with no key would bring back its visitor's own settings.
    return wanted or {"learner": chosen["learner"]}


def _corrects(origin: Origin, plain_sample: Origin) -> bool:
    return origin.sample == plain_sample.sample and not origin.is_plain_sample


def _sample_values(origin: Origin) -> dict[str, str]:
    if origin.sample is None:
        return {}
    values = {"sample": origin.sample.key}
    if origin.share != Origin.share:
        values["held_out"] = str(round(100 * origin.share))
    return values


def _unused_guidance(visit: Visit) -> GuidanceNotes | None:
    """Return the chosen guidance, unless the run would bring the same."""
    text, run = visit.chosen["guidance"], visit.run
    comes_with_run = (
        run is not None
        and run.record.settings.guidance == text
        and visit.gate.subject_of(run).source_digest == visit.subject.source_digest
    )
    return GuidanceNotes(visit.owner, text) if text and not comes_with_run else None


def _but_guidance(values: Mapping[str, Any]) -> dict[str, Any]:
    return {n: value for n, value in values.items() if n in DECLARED and n != "guidance"}


def _as_text(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: str(value).lower() for name, value in values.items()}


def _follow(visit: Visit, given: Mapping[str, str]) -> list[str]:
    """Return what the address names that is not there for this visitor."""
    values: dict[str, Any] = {}
    for name in (name for name in _PARSED if name in given):
        try:
            values[name] = _PARSED[name].parse(name, given[name])
        except DataError as error:
            visit.errors.append(f"Part of the link was ignored: {error}")
    share = values.get("held_out", 100 * Origin.share) / 100
    gone = []
    for name in (name for name in _THINGS if name in given):
        with visit.reporting_errors():
            try:
                _take(visit, name, given[name], share)
            except GoneError:
                gone.append(_THINGS[name])
    guidance = values.get("guidance", visit.chosen["guidance"]) or None
    settings = _but_guidance(values)
    start = ChosenSettings(values.get("learner")) if settings else visit.chosen
    visit.chosen = start.updated(settings | {"guidance": guidance})
    visit.is_live = values.get("live", False)
    return gone


def _take(visit: Visit, name: str, key: str, share: float) -> None:
    current = visit.subject.origin
    if name == "run":
        run_control.open_run(visit, visit.gate.open_run(key))
    elif name == "model":
        file_choice.take_stored_model(visit, key)
    elif name == "rows":
        visit.new_rows = visit.gate.open(RowsFile, RowsFile.id_for(key))
    elif name == "unread":
        data_choice.take_refused(visit, key)
    elif name == "notes":
        notes = visit.gate.open(GuidanceNotes, GuidanceNotes.id_for(key))
        visit.chosen = visit.chosen.updated({"guidance": notes.text})
    elif key in list_samples():
        origin = replace(Origin.of_sample(key), share=share)
        # A run on that sample brings its own corrections, unless `data` names the plain one.
        if name == "data" or (current.sample, current.share) != (origin.sample, share):
            visit.set_data(Subject.of(origin))
    elif name == "sample":
        raise DataError(f"The link names no known sample. Use one of {', '.join(list_samples())}.")
    elif not (visit.upload and visit.upload.key == key):
        data_choice.take_stored(visit, key)
