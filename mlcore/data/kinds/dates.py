"""Dates as people and their tools write them.

A cell is a day, and perhaps a time. A column has few different days, and at most 86,400 different
times to the second, so each of those is parsed once.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mlcore.data.kinds.durations import hour_of_day

Moments = NDArray[np.datetime64]

# Python and Arrow both read this pattern.
_DAY_AND_TIME = r"(?s)^(?P<day>.*?)(?:(?:T|,? +(?:at )?)(?P<time>\d\d?:\d\d.*))?$"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAME = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_PLAIN_DAYS = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_WEEKDAY}{_DAY}[-./ ]+{_MONTH_NAME}[-,/ ]+(?P<year>(?:\d\d)?\d\d)",
        rf"{_WEEKDAY}{_MONTH_NAME} {_DAY},? (?P<year>\d{{4}})",
    )
]
"""The forms that leave no doubt which number is the month."""
_SHORT_DAY = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)", re.ASCII)
_VERSION = re.compile(r"\d\.\d\d?\.\d\d|\d\d\.\d\.\d\d")
_SERIAL = re.compile(r"[1-6]\d{4}(?:\.\d+)?", re.ASCII)
"""A spreadsheet's count of days, for the years 1927 to 2091."""
_SERIAL_ZERO = datetime(1899, 12, 30)
# POSIX reads the years 69 to 99 as 19xx, and the others as 20xx.
_FIRST_OLD_YEAR = 69

_TIME = re.compile(
    r"(?P<hours>\d\d?):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:[.,]\d+)?))?"
    r"\s?(?:(?P<half>[ap])\.?m\.?)?\s?"
    r"(?:(?:UTC|GMT)?(?P<sign>[-+])(?P<zone_hours>\d\d?)(?::?(?P<zone_minutes>\d\d))?|(?P<zone>[a-z]{1,4}))?",
    re.IGNORECASE,
)
_ZONES = {
    "z": 0,
    "utc": 0,
    "gmt": 0,
    "wet": 0,
    "west": 1,
    "bst": 1,
    "cet": 1,
    "cest": 2,
    "mez": 1,
    "mesz": 2,
    "eet": 2,
    "eest": 3,
    "msk": 3,
    "ist": 5.5,
    "sgt": 8,
    "jst": 9,
    "kst": 9,
    "aest": 10,
    "aedt": 11,
    "nzst": 12,
    "nzdt": 13,
    "ast": -4,
    "adt": -3,
    "est": -5,
    "edt": -4,
    "cst": -6,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
    "hst": -10,
}
"""Hours ahead of UTC. Where two zones share a name, this is the one that English exports mean."""


class DateReadings(NamedTuple):
    """Some words read in both orders. NaT is no date. Both arrays have shape (n_words,)."""

    day_first: Moments
    month_first: Moments
    marks: frozenset[str]
    """What parts the numbers of the dates whose order matters, such as / in 01/02/2024."""

    def in_order(self, day_first: bool) -> Moments:
        return self.day_first if day_first else self.month_first

    def n_misses(self, day_first: bool) -> int:
        return int(np.isnat(self.in_order(day_first)).sum())

    @property
    def shown_order(self) -> bool | None:
        """Whether the day comes first, if more of the words are dates in one order."""
        if self.n_misses(True) == self.n_misses(False):
            return None
        return self.n_misses(True) < self.n_misses(False)

    @property
    def differ(self) -> NDArray[np.bool_]:
        """Mark the words that are two different dates."""
        return (self.day_first < self.month_first) | (self.day_first > self.month_first)


def looks_like_date(word: str) -> bool:
    """Whether a word has the shape of a date. 2024-02-30 has."""
    if not (parts := re.match(_DAY_AND_TIME, word)) or _VERSION.fullmatch(word):
        return False
    is_day = any(form.fullmatch(parts["day"]) for form in (*_PLAIN_DAYS, _SHORT_DAY, _SERIAL))
    return is_day and (parts["time"] is None or bool(_TIME.fullmatch(parts["time"])))


def read_dates(words: Sequence[str]) -> DateReadings:
    """A time with a zone becomes UTC."""
    strings = pa.array(words, pa.large_string())
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):  # Arrow reads ISO 8601, if all or none have an offset.
            strings[:1].cast(pa.timestamp("us", zone))  # It is slow to fail at many cells.
            dates = strings.cast(pa.timestamp("us", zone)).to_numpy()
            return DateReadings(dates, dates, frozenset())
    parts = pc.extract_regex(strings, _DAY_AND_TIME)
    days, times = (parts.field(name).dictionary_encode() for name in ("day", "time"))
    day_words = days.dictionary.to_pylist()
    offsets = np.array([*map(_time, times.dictionary.to_pylist())], "timedelta64[us]")
    offsets = offsets[times.indices.to_numpy()]
    is_version = np.array([bool(_VERSION.fullmatch(word)) for word in day_words], bool)
    has_no_time = pc.binary_length(parts.field("time")).to_numpy() == 0
    offsets[is_version[days.indices.to_numpy()] & has_no_time] = np.timedelta64("NaT", "us")

    def in_order(day_first: bool) -> Moments:
        starts = np.array([_day(word, day_first) for word in day_words], "datetime64[us]")
        return starts[days.indices.to_numpy()] + offsets

    marks = frozenset(short[2] for short in map(_SHORT_DAY.fullmatch, day_words) if short)
    return DateReadings(in_order(True), in_order(False), marks)


def _day(word: str, day_first: bool) -> datetime | None:
    if _SERIAL.fullmatch(word):
        return _SERIAL_ZERO + timedelta(seconds=round(float(word) * 86_400))
    if short := _SHORT_DAY.fullmatch(word):
        first, _, second, year = short.groups()
        day, month = (first, second) if day_first else (second, first)
    elif plain := next(filter(None, (form.fullmatch(word) for form in _PLAIN_DAYS)), None):
        year, month, day = plain["year"], plain["month"].lower(), plain["day"]
    else:
        return None
    century = 0 if len(year) == 4 else 1900 if int(year) >= _FIRST_OLD_YEAR else 2000
    month_number = _MONTHS.index(month) + 1 if month in _MONTHS else int(month)
    try:
        return datetime(century + int(year), month_number, int(day))
    except ValueError:
        return None


def _time(word: str) -> int | None:
    """Return the microseconds from the day's start in UTC."""
    if not word:
        return 0
    if not (time := _TIME.fullmatch(word)) or (hours := int(time["hours"])) > 23:
        return None
    if time["half"] and hours <= 12:
        hours = hour_of_day(hours, time["half"])
    if time["sign"]:
        ahead = int(time["zone_hours"]) + int(time["zone_minutes"] or 0) / 60
        ahead = ahead if time["sign"] == "+" else -ahead
    elif (zone := (time["zone"] or "utc").lower()) in _ZONES:
        ahead = _ZONES[zone]
    else:
        return None
    seconds = float((time["seconds"] or "0").replace(",", "."))
    return round((((hours - ahead) * 60 + int(time["minutes"])) * 60 + seconds) * 1e6)
