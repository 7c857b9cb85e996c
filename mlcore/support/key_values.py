"""NAME=VALUE, as people type it."""

from collections.abc import Iterable

from mlcore.support.errors import DataError
from mlcore.support.messages import quoted


def pairs(asker: str, words: Iterable[str], example: str) -> dict[str, str]:
    found = {}
    for word in words:
        name, _, value = word.rpartition("=")
        if not name:
            raise DataError(f"{asker} takes pairs such as {example}, not {quoted(word)}.")
        found[name] = value
    return found
