"""How much a file, a rule or a job may hold. docs/limits.md states these."""

import math
import os
from collections.abc import Callable, Iterable, Sized
from typing import NamedTuple

from mlcore.support.errors import DataError
from mlcore.support.messages import counted, quoted

MAX_BYTES = 2**30
MAX_FEATURES = 200_000
MAX_LABELS = 10_000
MAX_MODEL_BYTES = 100 * 2**20
MAX_TYPED_BYTES = 2 * 2**20
MAX_TYPED_LINES = 20_000
"""Text is read far more slowly than JSON. A file at these limits takes about ten seconds."""
MAX_TYPED_CHARACTERS = 100_000
MAX_ADDED_RULES = 200
"""These two are for one edit, which a page waits for. Each rule is tried on all the rows."""
MAX_GUIDANCE_BYTES = 20_000
MAX_MISS_COST = 1_000_000
"""At this many false alarms for a miss, nearly every row gets the label. The least is 1 over it."""
MAX_CHARACTERS = 1_000_000
MAX_ITEMS = 10_000
MAX_NAMED_GAPS = 1_000
"""For each column. A model keeps them all, and its exports test each cell against them."""
MAX_SCORED_GROUPS = 1_000
"""For `rule_scores(by=)`, which scores every rule in each. More are likelier to be ids."""
MAX_DEPTH = 120
"""The longest genomes stay under this, and Python compiles no more than 200 nested brackets."""


class SharedLimits(NamedTuple):
    """A shared server's further limits. RULESCOPE_ and a name in capitals sets another value."""

    disk_megabytes: float = 500
    unpacked_megabytes: float = 200
    genome_megabytes: float = 300
    run_seconds: float = 120
    study_seconds: float = 1800

    @classmethod
    def from_environment(cls) -> "SharedLimits":
        values = []
        for name, usual in cls._field_defaults.items():
            text = os.environ.get(variable := f"RULESCOPE_{name.upper()}") or str(usual)
            if not (text.replace(".", "", 1).isdecimal() and float(text) > 0):
                raise DataError(f"{variable} must be a number above 0, such as {usual}: {text!r}.")
            values.append(float(text))
        return cls(*values)


shared: SharedLimits | None = None
"""Set in the process of a shared server, and in no other."""


def run_seconds() -> float:
    """Return the processor time that a run may have."""
    return shared.run_seconds if shared else math.inf


def study_seconds() -> float:
    return shared.study_seconds if shared else math.inf


def most_bytes() -> int:
    return min(MAX_BYTES, int(shared.unpacked_megabytes * 1e6)) if shared else MAX_BYTES


def check_size(where: str, size: int, is_stored: bool = False) -> None:
    if size > (most := MAX_BYTES if is_stored else most_bytes()):
        limit = f"{most / 2**30:g} GiB" if most == MAX_BYTES else f"{most / 1e6:,g} MB"
        raise DataError(
            f"{where} is over the limit of {limit} once unpacked. Use fewer rows or columns."
        )


def check_guidance_size(where: str, size: int) -> None:
    if size > MAX_GUIDANCE_BYTES:
        raise DataError(
            f"{where}Guidance may take at most {MAX_GUIDANCE_BYTES:,} bytes, but this takes "
            f"{size:,}. Shorten it."
        )


def check_typed_size(text: str) -> None:
    if len(text) > MAX_TYPED_CHARACTERS:
        raise DataError(
            f"One edit may have at most {MAX_TYPED_CHARACTERS:,} characters, but this has "
            f"{len(text):,}. Split it into several."
        )


def check_named_gaps(values: Sized) -> None:
    if len(values) > MAX_NAMED_GAPS:
        raise DataError(
            f"At most {MAX_NAMED_GAPS:,} values may be named as a column's gaps, not "
            f"{len(values):,}. Empty those cells in the file instead.",
            option="gaps",
        )


def check_cells(name: str, sizes: Iterable[int], unit: str, where: Callable[[int], str]) -> None:
    """Refuse a text or a list with too many characters or items. `where` takes a size's place."""
    most = {"characters": MAX_CHARACTERS, "items": MAX_ITEMS}[unit]
    for place, size in enumerate(sizes):
        if size > most:
            raise DataError(
                f"{where(place)}: {quoted(name)} has {size:,} {unit}, but a cell may have at most "
                f"{most:,}. Shorten it, or learn without this column.",
                option="drop",
                column=name,
            )


def check_label_cells(where: str, labels: int, rows: int, cure: str) -> None:
    """Each label takes a byte in each row."""
    if labels > (most := min(MAX_LABELS, most_bytes() // max(rows, 1))):
        raise DataError(
            f"{where}: {labels:,} labels are too many. The limit for {counted(rows, 'row')} is "
            f"{most:,} labels. {cure}",
            option="top_labels",
        )


def check_counts(where: str, *, features: int = 0, labels: int = 0, columns: int = 0) -> None:
    """`columns` is for a file whose labels are not yet told from its features."""
    for count, limit, what in (
        (features, MAX_FEATURES, "features"),
        (labels, MAX_LABELS, "labels"),
        (columns, MAX_FEATURES + MAX_LABELS, "columns"),
    ):
        if count > limit:
            raise DataError(
                f"{where}: {count:,} {what} are too many. The limits are {MAX_FEATURES:,} "
                f"features and {MAX_LABELS:,} labels."
            )
