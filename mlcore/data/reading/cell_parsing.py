"""Numbers, dates and lists as people write them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from mlcore.support.normal_forms import normalize

GAP_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "missing", "<na>", "\\n"}
    | {"-", "--", "\u2013", "\u2014", ".", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}
)
"""In lower case. They are gaps among numbers and dates, and categories among text."""

_CURRENCY = (
    r"(?:[A-Z]{1,2}\$|[$¢£¥\u0e3f\u20a0-\u20c0]|(?:kr|Kr|Rs|Fr)\.?|Rp|RM|zł|Kč|Ft"
    r"|USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|HKD|SGD|TWD|KRW|INR|PKR|BDT|LKR|IDR|MYR|THB|VND|PHP"
    r"|SEK|NOK|DKK|ISK|PLN|CZK|HUF|RON|BGN|RSD|UAH|RUB|KZT|TRY|ILS|AED|SAR|QAR|KWD|EGP|MAD|NGN|GHS"
    r"|KES|ZAR|BRL|MXN|ARS|CLP|COP|PEN|UYU)"
)
_MONEY = re.compile(_CURRENCY)
_CODES_OF_SIGN = {
    "$": ("USD", "CAD", "AUD", "NZD", "HKD", "SGD", "MXN", "US$"),
    "€": ("EUR",),
    "£": ("GBP",),
    "¥": ("JPY", "CNY", "RMB"),
    "₹": ("INR", "Rs"),
}
# In accounts, brackets mean a loss, and may stand inside or outside the currency.
_BRACKETED = re.compile(rf"({_CURRENCY}?) ?\( ?([^()]+?) ?\)( ?{_CURRENCY}|)")
_NOTHING_OWED = re.compile(rf"({_CURRENCY}) ?[-\u2013\u2014]|[-\u2013\u2014] ?({_CURRENCY})")
_AMOUNT = re.compile(
    rf"(?P<sign>[-+]?)(?P<before>{_CURRENCY}?) ?(?P<late_sign>[-+]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]{0,40}\d)?[.,]?(?:[eE][-+]?\d+)?)(?P<last_sign>-?)"
    rf"(?P<after> ?%| ?{_CURRENCY}| ?°[CF]?| [^\W\d][\w/]{{0,7}}|)"
)
_PADDING = re.compile("  +")
_DIGITS = {
    ".": re.compile(r"(?:[1-9]\d{0,2}(?:,\d\d)*(?:[,' ]\d{3})+|\d*)(?:\.\d*)?(?:[eE].+)?"),
    ",": re.compile(r"(?:[1-9]\d{0,2}(?:[.' ]\d{3})+|\d*)(?:,\d*)?(?:[eE].+)?"),
}
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_INFINITY = re.compile(r"[-+]?inf(?:inity)?", re.IGNORECASE)

_TIME = (
    r"(?:(?:T|,? +)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[AP]M)? ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)?)?"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_ISO_DATE = re.compile(r"(?:\d{4}([-/.])\d\d?\1\d\d?|(?:19|20)\d{6})" + _TIME, re.IGNORECASE)
_NAMED_DATE = re.compile(
    rf"(?:\d\d?[-. ]+{_MONTH}[-, ]+(?:\d\d)?\d\d|{_MONTH} \d\d?,? \d{{4}}){_TIME}", re.IGNORECASE
)
_SHORT_DATE = re.compile(
    rf"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d)({_TIME})",
    re.IGNORECASE,
)
_SERIAL = re.compile(r"[1-6]\d{4}(?:\.\d+)?", re.ASCII)  # a spreadsheet's count of days
_SERIAL_ZERO = pd.Timestamp("1899-12-30")


def is_no_answer(word: str) -> bool:
    """Whether a word is a gap among lists or ordered answers, where None is an answer."""
    return (folded := word.strip().lower()) in GAP_WORDS and folded != "none"


def plain_numbers(words: Sequence[str]) -> NDArray[np.float64] | None:
    """The words' values if a program could have written them all."""
    with suppress(ValueError):
        values = np.array(words, np.float64)
        return None if "_" in "".join(words) else values
    return None


def plain_dates(words: Sequence[str]) -> NDArray[np.datetime64] | None:
    """The words' dates if all are in ISO 8601, and all or none have an offset."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            dates = pa.array(words, pa.large_string()).cast(pa.timestamp("us", zone))
            return dates.to_numpy()
    return None


def spelt_number(word: str, decimal: str) -> tuple[float, str]:
    """A number and its unit, as in `(1.234,5)` or `12 %`. NaN if the word is no number."""
    word = normalize("NFKC", word).replace("\u2212", "-").replace("\u2019", "'")
    if _INFINITY.fullmatch(word):
        return float(word), ""
    word = _PADDING.sub(" ", word)
    if match := _NOTHING_OWED.fullmatch(word):
        return 0.0, match[1] or match[2]
    if match := _BRACKETED.fullmatch(word):
        word = "-" + "".join(match.groups())
    if (match := _AMOUNT.fullmatch(word)) and _DIGITS[decimal].fullmatch(match["digits"]):
        sign = match["sign"] + match["late_sign"] + match["last_sign"]
        if match["before"] and match["digits"].endswith(decimal):  # CHF 12.- has no cents.
            sign = sign.removesuffix(match["last_sign"])
        with suppress(ValueError):
            value = float(sign + match["digits"].translate(_TO_PLAIN[decimal]))
            return value, match["before"] + match["after"].strip()
    return np.nan, ""


def is_number(word: str) -> bool:
    return not all(np.isnan(spelt_number(word, mark)[0]) for mark in ".,")


def shared_unit(units: NDArray[Any]) -> str | None:
    """The one unit of a column's numbers. Mixed units cannot be compared, so they have none."""
    given = units[units != ""]
    distinct = set(given.tolist())
    for sign, codes in _CODES_OF_SIGN.items():
        if len(distinct) == 2 and sign in distinct and not distinct.isdisjoint(codes):
            distinct.remove(sign)
    if len(distinct) != 1:
        return None
    # A rare unit is more likely a remark. Accounts, though, show the currency in a few rows only.
    (unit,) = distinct
    return unit if 2 * len(given) >= len(units) or _MONEY.fullmatch(unit) else None


def looks_like_date(word: str) -> bool:
    return any(form.fullmatch(word) for form in (_ISO_DATE, _SHORT_DATE, _NAMED_DATE, _SERIAL))


def spelt_dates(words: Sequence[str], day_first: bool) -> NDArray[np.datetime64]:
    """NaT for a word that is no date. A time with an offset becomes UTC."""

    def year_first(word: str) -> str | None:
        if _SERIAL.fullmatch(word):
            return str((_SERIAL_ZERO + pd.Timedelta(days=float(word))).round("s"))
        if not (match := _SHORT_DATE.fullmatch(word)):
            return word if looks_like_date(word) else None
        first, mark, second, year, time = match.groups()
        day, month = (first, second) if day_first or mark == "." else (second, first)
        century = "" if len(year) == 4 else "20" if year < "69" else "19"
        return f"{century}{year}-{month:0>2}-{day:0>2}{time}" if int(month) <= 12 else None

    ordered = pd.Series([year_first(word) for word in words], dtype=object)
    dates = np.full(len(words), np.datetime64("NaT", "us"))
    for form in ("ISO8601", "mixed"):  # the second is slow, so it gets only what the first left
        if (left := np.isnat(dates) & ordered.notna().to_numpy()).any():
            found = pd.to_datetime(ordered[left], format=form, utc=True, errors="coerce")
            dates[left] = found.dt.tz_localize(None).to_numpy("datetime64[us]")
    return dates
