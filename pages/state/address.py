"""The page's address, which lets a reload find the tab's data, settings, run and files again.

An address may be copied and handed on, so it gives nothing away. It spells out a sample and plain
settings, and names all else by ids that open only for their owner. The owner's latest address is
stored too, and a tab that is opened with none goes on from there.
"""

from collections.abc import Iterable, Mapping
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
from pages.state.data_choice import MOST_HELD_OUT_PERCENT
from pages.state.parameters import DECLARED, ChosenSettings
from pages.state.visit import MISS_COST, Visit

_VALUES = DECLARED | {
    "held_out": SEED._replace(limits=(0, MOST_HELD_OUT_PERCENT), default=round(100 * Origin.share)),
    "live": PARAMETERS["archive"]._replace(default=False),
    "miss_cost": MISS_COST,
}
"""The keys that hold a value, and the declarations that parse them.

`held_out` and `live` borrow those of a whole number and of a switch.
"""
_THINGS = {
    "run": "a run",
    "sample": "a sample",
    "data": "data",
    "unread": "an upload",
    "model": "a model file",
    "rows": "a file to predict",
    "notes": "guidance",
}
"""The keys that name a thing, and what a message calls it.

They are opened in this order. A run brings its data, and data its guidance, so a later key must be
able to overrule an earlier one.
"""
KEYS = {*_VALUES, *_THINGS}


def arrive(visit: Visit, given: Mapping[str, str]) -> None:
    """Set up a new tab's visit from its address's query, and report any unusable part."""
    visit.stored_address = _latest_address(visit).values or query(visit)
    if KEYS.isdisjoint(given):
        # The visitor did not ask for any of it, so need not hear of what has been deleted since.
        _apply(visit, visit.stored_address)
    elif missing := _apply(visit, given):
        visit.notices.append(
            f"This address names {' and '.join(missing)} that was deleted, or is not shared with "
            "you. You have the rest."
        )


def remember(visit: Visit) -> None:
    """Store the visit's address as the owner's latest, along with any guidance that it names."""
    current = query(visit)
    if current == visit.stored_address:
        return
    if notes := _guidance_to_store(visit):
        file_choice.keep(visit, notes)
    visit.gate.overwrite(_latest_address(visit), dict(current))
    visit.stored_address = current


def is_untouched(visit: Visit) -> bool:
    """Whether the owner's address has never named more than the sample that everyone opens on."""
    opening = {"sample": next(iter(list_samples()))}
    return query(visit) == opening and not _latest_address(visit).values


def _latest_address(visit: Visit) -> Choices:
    return visit.singleton(Choices, "address")


# From a visit to its address.


def query(visit: Visit) -> dict[str, str]:
    """Return the query of the address from which `arrive` would rebuild this visit."""
    values = _data_query(visit) | _settings_query(visit)
    files = {"unread": visit.refused, "model": visit.model_file, "rows": visit.new_rows}
    values |= {name: file.key for name, file in files.items() if file}
    if visit.run:
        values["run"] = visit.run.id
    if visit.miss_cost is not None:
        values["miss_cost"] = str(visit.miss_cost)
    return values


def query_for_others(visit: Visit) -> dict[str, str]:
    """Return what a link for other people holds: the sample and its settings, and nothing else.

    On any other data it holds the settings without the guidance, which names the data's columns.
    """
    origin = visit.subject.origin
    chosen = visit.chosen
    values = _sample_query(origin) | _as_text(_plain_settings(chosen.non_default))
    if origin.is_plain_sample and chosen["guidance"]:
        with suppress(DataError):  # Guidance that does not fit was written for other data.
            visit.subject.guidance(chosen.settings)
            values["guidance"] = chosen["guidance"]
    if visit.is_live:
        values["live"] = "true"
    # An address with no key at all would bring back the latest settings of whoever opens it.
    return values or {"learner": chosen["learner"]}


def _data_query(visit: Visit) -> dict[str, str]:
    origin = visit.subject.origin
    values = _sample_query(origin)
    if visit.upload:
        values["data"] = visit.upload.key
    elif origin.is_plain_sample and visit.run:
        runs_origin = visit.run.subject.origin
        if runs_origin.sample == origin.sample and not runs_origin.is_plain_sample:
            values["data"] = values["sample"]  # Or else the run's corrections would come back.
    return values


def _settings_query(visit: Visit) -> dict[str, str]:
    """Name the settings that are not at their defaults.

    An address with no setting gets those of its run. So if all are at their defaults and the run's
    are not, name the ones that differ from the run's.
    """
    chosen = visit.chosen
    of_run = ChosenSettings.of_run(visit.run.record) if visit.run else chosen
    unlike_run = {name: value for name, value in chosen.items() if value != of_run[name]}
    values = _as_text(_plain_settings(chosen.non_default) or _plain_settings(unlike_run))
    if notes := _guidance_to_store(visit):
        values["notes"] = notes.key
    elif of_run["guidance"] and not chosen["guidance"]:
        values["guidance"] = "none"
    if visit.is_live:
        values["live"] = "true"
    return values


def _sample_query(origin: Origin) -> dict[str, str]:
    if origin.sample is None:
        return {}
    values = {"sample": origin.sample.key}
    if origin.share != Origin.share:
        values["held_out"] = str(round(100 * origin.share))
    return values


def _guidance_to_store(visit: Visit) -> GuidanceNotes | None:
    """Return the chosen guidance as a thing to store, unless opening the run would bring it."""
    text = visit.chosen["guidance"]
    run = visit.run
    if not text:
        return None
    if run and run.record.settings.guidance == text and run_control.is_on_current_files(visit, run):
        return None
    return GuidanceNotes(visit.owner, text)


def _plain_settings(values: Mapping[str, Any]) -> dict[str, Any]:
    """Pick out the learner's settings, but not its guidance, which may reveal the data."""
    return {
        name: value for name, value in values.items() if name in DECLARED and name != "guidance"
    }


def _as_text(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: str(value).lower() for name, value in values.items()}


# From an address to a visit.


def _apply(visit: Visit, given: Mapping[str, str]) -> list[str]:
    """Make the visit what a query describes. Return the words for the things that are missing."""
    values = _parse_values(visit, given)
    held_out_share = values.get("held_out", 100 * Origin.share) / 100
    missing = []
    for name in _present(_THINGS, given):
        with visit.reporting_errors():
            try:
                _open_thing(visit, name, given[name], held_out_share)
            except GoneError:
                missing.append(_THINGS[name])

    guidance = values.get("guidance", visit.chosen["guidance"]) or None
    settings = _plain_settings(values)
    # If any setting is named, the others are at their defaults. If none is, the run's stay.
    base = ChosenSettings(values.get("learner")) if settings else visit.chosen
    visit.chosen = base.updated(settings | {"guidance": guidance})
    visit.is_live = values.get("live", False)
    visit.miss_cost = values.get("miss_cost")
    return missing


def _present(names: Iterable[str], given: Mapping[str, str]) -> list[str]:
    """Return those of some keys that a query has, in the keys' order and not the query's."""
    return [name for name in names if name in given]


def _parse_values(visit: Visit, given: Mapping[str, str]) -> dict[str, Any]:
    values = {}
    for name in _present(_VALUES, given):
        try:
            values[name] = _VALUES[name].parse(name, given[name])
        except DataError as error:
            visit.errors.append(f"Part of the link was ignored: {error}")
    return values


def _open_thing(visit: Visit, name: str, key: str, held_out_share: float) -> None:
    """Put the thing that `name=key` names to use. It raises `GoneError` if there is none."""
    match name:
        case "run":
            run_control.open_run(visit, visit.gate.open_run(key))
        case "sample":
            if key not in list_samples():
                known = ", ".join(list_samples())
                raise DataError(f"The link names no known sample. Use one of {known}.")
            wanted = replace(Origin.of_sample(key), share=held_out_share)
            current = visit.subject.origin
            # If the run has brought this sample, its corrections stay.
            if (current.sample, current.share) != (wanted.sample, wanted.share):
                visit.set_data(Subject.of(wanted))
        case "data" if key in list_samples():  # The sample without the run's corrections.
            visit.set_data(Subject.of(replace(Origin.of_sample(key), share=held_out_share)))
        case "data" if visit.upload is None or visit.upload.key != key:
            data_choice.take_stored(visit, key)
        case "unread":
            data_choice.take_refused(visit, key)
        case "model":
            file_choice.take_stored_model(visit, key)
        case "rows":
            visit.new_rows = visit.gate.open(RowsFile, RowsFile.id_for(key))
        case "notes":
            notes = visit.gate.open(GuidanceNotes, GuidanceNotes.id_for(key))
            visit.chosen = visit.chosen.updated({"guidance": notes.text})
