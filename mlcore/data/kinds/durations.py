"""Durations and clock times, as seconds. A clock time is the seconds since midnight."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

HOURS_FIRST, MINUTES_FIRST = "h:mm", "m:ss"
UNITS = (HOURS_FIRST, MINUTES_FIRST)
"""The units of a column of times, by what 12:30 means in it."""

_CLOCK = re.compile(
    r"(?:(?P<days>-?\d{1,6}) days?,? \+?)?(?P<minus>-?)(?P<left>\d{1,4}):(?P<middle>[0-5]\d)"
    r"(?::(?P<right>[0-5]\d))?(?P<fraction>[.,]\d{1,9})?\s?(?:(?P<half>[ap])\.?m\.?)?",
    re.IGNORECASE,
)
_SECONDS_IN = {"w": 7 * 86_400, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_PART = re.compile(
    r"(\d{1,9}(?:\.\d{1,9})?) ?"
    r"(w(?:eeks?)?|d(?:ays?)?|h(?:(?:ou)?rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)"
    r"(?![a-z])[ ,]{0,2}",
    re.IGNORECASE,
)
"""Of 1h 30m, or of ISO 8601's PT1H30M once its P and T are gone."""
_ISO = re.compile(r"P(\d+D)?(?:T([\d.HMS]+))?")


def looks_like_time(word: str) -> bool:
    """Whether a word shows that its column holds times. 5m alone does not: it may be metres."""
    if _CLOCK.fullmatch(word):
        return True
    parts = _parts(word)
    return len(parts) > 1 or (bool(parts) and word.startswith("P"))


def read_times(words: Sequence[str], unit: str = "") -> tuple[NDArray[np.float64], str]:
    """Return the words' seconds, of shape (n_words,) with NaN for no time, and their unit.

    Unless `unit` says, 12:30 is minutes and seconds among times such as 1:12:30, 12:30.5 or
    45:30, and else hours and minutes.
    """
    clocks = [_CLOCK.fullmatch(word) for word in words]
    if unit not in UNITS:
        has_seconds = {bool(clock["right"]) for clock in clocks if clock and not clock["half"]}
        short = [clock for clock in clocks if clock and not clock["right"]]
        has_fractions = any(clock["fraction"] for clock in short)
        are_minutes = 24 < max((int(clock["left"]) for clock in short), default=0) < 60
        unit = (
            MINUTES_FIRST if len(has_seconds) == 2 or has_fractions or are_minutes else HOURS_FIRST
        )
    seconds = [
        _clock_seconds(clock, unit) if clock else _spelt_seconds(word)
        for word, clock in zip(words, clocks, strict=True)
    ]
    return np.array(seconds, np.float64), unit


def hour_of_day(hour: int, half: str) -> int:
    """Turn an hour of the 12-hour clock into one from 0 to 23. `half` is a for AM, or p for PM."""
    return hour % 12 + (12 if half.lower() == "p" else 0)


def _clock_seconds(clock: re.Match[str], unit: str) -> float:
    hours, minutes, seconds = int(clock["left"]), int(clock["middle"]), int(clock["right"] or 0)
    if clock["half"]:
        hours = hour_of_day(hours, clock["half"])
    elif not clock["right"] and (unit == MINUTES_FIRST or clock["fraction"]):
        hours, minutes, seconds = 0, hours, minutes
    whole = (hours * 60 + minutes) * 60 + seconds
    total = float(f"{clock['minus']}{whole}{(clock['fraction'] or '').replace(',', '.')}")
    return int(clock["days"] or 0) * _SECONDS_IN["d"] + total


def _spelt_seconds(word: str) -> float:
    if not (parts := _parts(word)):
        return 0.0 if word == "0" else np.nan
    return sum(float(number) * _SECONDS_IN[unit[0].lower()] for number, unit in parts)


def _parts(word: str) -> list[tuple[str, str]]:
    """Return each number with its unit, if the word has nothing else."""
    if iso := _ISO.fullmatch(word):
        word = "".join(iso.groups(""))
    return _PART.findall(word) if word[:1].isdigit() and not _PART.sub("", word) else []
