"""The edits of 0.2.0, in a run or with a model file.

Each step was two rule sets: the rules in force, and those that were switched off. A rule had no
number of its own. The first set listed the numbers that it `skipped`, and took the others in order.
"""

import json
import zlib
from typing import Any

from mlcore.support.limits import most_bytes


def upgraded(packed: bytes) -> bytes:
    """What is damaged stays as it is, for whoever opens it to tell. So does what is converted."""
    try:
        return _converted(json.loads(zlib.decompressobj().decompress(packed, most_bytes())))
    except (zlib.error, ValueError, LookupError, TypeError, StopIteration):
        return packed


def numbers_left(places: list[int], n_on: int) -> list[int]:
    """Return the numbers of rules that were switched off, one by one, from some places."""
    free = list(range(1, n_on + len(places) + 1))
    return [free.pop(min(place, len(free) - 1)) for place in places]


def _converted(old: dict[str, Any]) -> bytes:
    remaining = zip(old["sets"], old["members"], strict=True)
    pool: dict[tuple[int, int], int] = {}  # From a number and an old place to the new place.
    sets, members, drafts = [], [], []
    for size, places_off, n_done in old["about"]["drafts"]:
        off_by_step = []
        for places in places_off:
            (rule_set, on), (_, off) = next(remaining), next(remaining)
            skipped = rule_set.get("skipped") or numbers_left(places, len(on))
            free = [n for n in range(1, len(on) + len(skipped) + 1) if n not in skipped]
            off_numbers = skipped[len(skipped) - len(off) :]
            numbered = sorted(zip(free + off_numbers, on + off, strict=True))
            members.append([pool.setdefault(pair, len(pool)) for pair in numbered])
            sets.append(rule_set | {"skipped": [], "last_number": len(on) + len(skipped)})
            off_by_step.append(off_numbers)
        drafts.append((size, off_by_step, n_done))
    rules = [old["pool"]["rules"][place] | {"number": number} for number, place in pool]
    new = {
        "about": {"size": old["about"]["size"], "drafts": drafts, "numbering": None},
        "pool": old["pool"] | {"rules": rules, "skipped": []},
        "sets": sets,
        "members": members,
    }
    return zlib.compress(json.dumps(new).encode(), 1)
