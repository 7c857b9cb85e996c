"""Numbers and amounts as people write them, one word at a time."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from mlcore.data.notation import Notation
from mlcore.support.errors import DataError
from mlcore.support.messages import in_full
from mlcore.support.normal_forms import normalize

MAY_BE_THOUSANDS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
"""A number such as 1.234 or 1,234, whose mark has two meanings. Python and Arrow both read this."""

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
# Far more than an amount with its padding needs. It spares the normalising of a long text.
_LONGEST_NUMBER = 200


def plain_values(words: Sequence[str]) -> NDArray[np.float64] | None:
    """The words' values if a program could have written them all. Shape (n_words,)."""
    with suppress(ValueError):
        values = np.array(words, np.float64)
        return None if "_" in "".join(words) else values
    return None


def spelt_number(word: str, decimal: str) -> tuple[float, str]:
    """A number and its unit, as in `(1.234,5)` or `12 %`. NaN if the word is no number."""
    if len(word) > _LONGEST_NUMBER:
        return np.nan, ""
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


def is_same_unit(first: str, second: str) -> bool:
    """A currency may go by its sign or by its code."""
    is_code = first in _CODES_OF_SIGN.get(second, ()) or second in _CODES_OF_SIGN.get(first, ())
    return first == second or is_code


def main_unit(units: Sequence[str], counts: NDArray[np.intp]) -> str:
    """Return the unit that most rows have, or "". Both arguments have shape (n_words,)."""
    n_rows = Counter[str]()
    for unit, count in zip(units, counts.tolist(), strict=True):
        n_rows[unit] += count
    del n_rows[""]
    if not n_rows:
        return ""
    unit = n_rows.most_common(1)[0][0]
    # Beside a code, a sign such as $ could stand for another currency as well.
    if codes := [code for code, _ in n_rows.most_common() if code in _CODES_OF_SIGN.get(unit, ())]:
        unit = codes[0]
    # A rare unit is more likely a remark. Accounts, though, show the currency in a few rows only.
    is_usual = 2 * sum(found == unit for found in units) >= len(units)
    return unit if is_usual or _MONEY.fullmatch(unit) else ""


def as_fractions(percentages: NDArray[np.float64]) -> NDArray[np.float64]:
    """Move the decimal point. Dividing by 100 would make 0.07 a little more than 0.07."""
    distinct, places = np.unique(percentages, return_inverse=True)
    return np.array([float(Decimal(repr(value)).scaleb(-2)) for value in distinct.tolist()])[places]


def check_no_fractions(name: str, values: NDArray[np.float64], known: Notation) -> None:
    """Refuse plain numbers such as 0.45 for a column that a model knows as 45, from 45%.

    pandas reads a workbook's percentages so. One value alone may well be half a percent.
    """
    if not known.exceeds_one or (np.abs(values) > 1).any():
        return
    if len(fractions := np.unique(values[values % 1 > 0])) > 1:
        raise DataError(
            f"{in_full(name)} holds fractions, such as {fractions[-1]:g}, but the model knows it "
            "as percentages, such as 45 for 45%. Multiply it by 100, or write each with %.",
            column=name,
        )
