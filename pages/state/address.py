"""The page's address names the data, the settings, the run and any files, for a reload or a link.

An address that names none of them goes on from the owner's latest.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from mlcore.data.origin import Files, Origin
from mlcore.data.samples import list_samples
from mlcore.evolution.settings import PARAMETERS, SEED
from mlcore.runs.storage import kept_files, uploads
from mlcore.runs.storage.desk import Paper
from mlcore.runs.storage.kept_files import KeptFile, ModelFile
from mlcore.runs.subject import Subject, stored_origin
from mlcore.support.errors import DataError
from pages.state import data_choice, run_control
from pages.state.parameters import DECLARED, Chosen
from pages.state.visit import Visit

_PARSED = DECLARED | {
    "held_out": SEED._replace(limits=(0, 50), default=round(100 * Origin.share)),
    "live": PARAMETERS["archive"]._replace(default=False),
}
KEYS = {*_PARSED, "sample", "data", "unread", "run", "model", "rows"}
LONGEST_GUIDANCE = 2000
"""The bytes of guidance that an address holds before a run has it. Proxies refuse long ones."""


def arrive(visit: Visit, given: Mapping[str, str]) -> None:
    """Take up what an address names. What is wrong in it is told."""
    visit.remembered = query(visit)
    with suppress(DataError):
        if latest := visit.desk.get("choices", "address"):
            visit.remembered = latest.about
    if KEYS.isdisjoint(given):
        _follow(visit, visit.remembered)
        visit.messages.clear()  # Nobody asked for what has gone since.
    else:
        _follow(visit, given)


def remember(visit: Visit) -> None:
    if (now := query(visit)) != visit.remembered:
        visit.remembered = now
        with suppress(OSError):  # The address itself still has it.
            visit.desk.put("choices", "address", Paper(now))


def query(visit: Visit) -> dict[str, str]:
    """Settings at their defaults are left out, unless the run would bring others."""
    origin, run, chosen = visit.subject.origin, visit.run, visit.chosen
    wanted: dict[str, Any] = {"sample": origin.sample and origin.sample.key}
    if origin.sample and origin.share != Origin.share:
        wanted["held_out"] = round(100 * origin.share)
    if not (run and run.subject.has_rows_of(visit.subject) and run.subject.origin.by == origin.by):
        if not origin.is_plain_sample:
            wanted["data"] = uploads.upload_key(visit.desk, origin)
        elif run and run.subject.origin.sample == origin.sample:
            wanted["data"] = wanted["sample"]
    runs_own = Chosen.of(run.record) if run else chosen
    changed = {name: own for name, own in chosen.items() if own != runs_own[name]}
    named = _but_guidance(chosen.unusual) or _but_guidance(changed)
    wanted |= {name: str(value).lower() for name, value in named.items()}
    guidance = chosen["guidance"] or "none"
    if chosen["guidance"] != (run and runs_own["guidance"]):
        wanted["guidance"] = len(guidance.encode()) <= LONGEST_GUIDANCE and guidance
    wanted |= {
        "live": visit.is_live and "true",
        "unread": visit.failure and uploads.key_of(visit.failure.origin),
        "model": visit.model_file and visit.model_file.key,
        "rows": visit.new_rows and visit.new_rows.key,
        "run": run and run.id,
    }
    return {name: str(own) for name, own in wanted.items() if own is not None and own is not False}


def _but_guidance(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: own for name, own in values.items() if name in DECLARED and name != "guidance"}


def _follow(visit: Visit, given: Mapping[str, str]) -> None:
    values: dict[str, Any] = {}
    for name in (name for name in _PARSED if name in given):
        try:
            values[name] = _PARSED[name].parse(name, given[name])
        except DataError as error:
            visit.messages.append(f"Part of the link was ignored: {error}")
    for name in (
        name for name in ("run", "sample", "data", "unread", "model", "rows") if name in given
    ):
        with visit.telling():
            _take(visit, name, given[name], values.get("held_out", 100 * Origin.share) / 100)
    guidance = {"guidance": values.get("guidance", visit.chosen["guidance"]) or None}
    settings = _but_guidance(values)
    visit.chosen = (Chosen(values.get("learner")) if settings else visit.chosen).but(
        settings | guidance
    )
    visit.is_live = values.get("live", False)


def _take(visit: Visit, name: str, key: str, share: float) -> None:
    desk, own = visit.desk, visit.subject.origin
    if name == "run":
        run_control.take_up(visit, visit.store.open(key, visit.owner))
    elif name == "model":
        visit.model_file = ModelFile.stored(desk, key)
    elif name == "rows":
        visit.new_rows = KeptFile.stored(desk, key)
    elif name == "unread":
        about, _, parts = kept_files.kept(desk, key)
        if "names" in parts:
            files = Files.from_arrays({n: np.frombuffer(own, "u1") for n, own in parts.items()})
            data_choice.attempt(visit, stored_origin(files, about))
    elif key in list_samples():
        origin = replace(Origin.of_sample(key), share=share)
        # A run on that sample brings its own corrections.
        if name == "data" or (own.sample, own.share) != (origin.sample, share):
            visit.subject = Subject.of(origin)
    elif name == "data":
        visit.subject = uploads.load(desk, key)
    else:
        raise DataError(f"The link names no known sample. Use one of {', '.join(list_samples())}.")
