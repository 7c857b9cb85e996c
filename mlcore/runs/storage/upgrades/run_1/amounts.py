"""The numbers that 0.1.0 could read. To it, any other cell in a column of numbers was a gap."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlcore.data.kinds.figures import FigureParser
from mlcore.data.kinds.numbers import spelt_number
from mlcore.support.normal_forms import normalize

_AMOUNT = re.compile(
    r"(?P<sign>[-+]?)(?P<before>[$€£¥₹]?) ?"
    r"(?P<number>-?[.,]?\d(?:[\d.,' ]{0,40}\d)?[.,]?(?:[eE][-+]?\d+)?-?)"
    r"(?P<after> ?[%$€£¥₹]| ?°[CF]?| [^\W\d][\w/]{0,7}|)|(?P<endless>(?i:[-+]?inf(?:inity)?))"
)
_BARE = r"\g<sign>\g<number>\g<endless>"


class FrozenParser(FigureParser):
    @staticmethod
    def _amount(word: str, decimal: str) -> tuple[float, str]:
        plain = normalize("NFKC", word).replace("\u2212", "-").replace("\u2019", "'")
        if plain.startswith("(") and plain.endswith(")"):
            plain = "-" + plain[1:-1]
        match = _AMOUNT.fullmatch(plain)
        if not match or np.isnan(value := spelt_number(match.expand(_BARE), decimal)[0]):
            return np.nan, ""
        return value, (match["before"] or "") + (match["after"] or "").strip()

    @staticmethod
    def _main_unit(units: Sequence[str], counts: NDArray[np.intp]) -> str:
        given = list(filter(None, units))
        return given[0] if 2 * len(given) >= len(units) and len(set(given)) == 1 else ""

    def _times(self, *_: Any) -> None:
        return None
