"""Many rule sets of one run, packed small: no columns, and a rule that they share only once.

Only a column that differs from the first set's is stored: an edit may fill in a trimmed one.
"""

import json
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mlcore.data.columns import Column
from mlcore.rules.files.model_file import read_rule_set, write_column, write_rule_set
from mlcore.rules.ruleset import RuleSet
from mlcore.support.limits import most_bytes


def pack_rules(rule_sets: Sequence[RuleSet], about: Any = None) -> bytes:
    """`about` is any JSON that should come back with them."""
    pool = {id(rule): rule for rules in rule_sets for rule in rules}
    places = {key: place for place, key in enumerate(pool)}
    first = rule_sets[0].columns
    sets = [replace(rules, rules=(), columns=_changed(rules.columns, first)) for rules in rule_sets]
    document = {
        "about": about,
        "pool": write_rule_set(replace(rule_sets[0], rules=tuple(pool.values()), columns=())),
        "sets": [write_rule_set(rules) for rules in sets],
        "members": [[places[id(rule)] for rule in rules] for rules in rule_sets],
    }
    return zlib.compress(json.dumps(document).encode(), 1)


def unpack_rules(content: bytes, columns: tuple[Column, ...]) -> tuple[list[RuleSet], Any]:
    document = json.loads(zlib.decompressobj().decompress(content, most_bytes()))
    sets = [read_rule_set(entry) for entry in document["sets"]]
    fullest = _with_changes(columns, [column for rules in sets for column in rules.columns])
    pool = read_rule_set(document["pool"] | {"columns": list(map(write_column, fullest))})
    rule_sets = [
        replace(
            rules,
            rules=tuple(pool[place] for place in members),
            columns=_with_changes(columns, rules.columns),
        )
        for rules, members in zip(sets, document["members"], strict=True)
    ]
    return rule_sets, document["about"]


def _changed(columns: tuple[Column, ...], first: tuple[Column, ...]) -> tuple[Column, ...]:
    return tuple(column for column, old in zip(columns, first, strict=True) if column != old)


def _with_changes(columns: tuple[Column, ...], changed: Sequence[Column]) -> tuple[Column, ...]:
    if not changed:
        return columns
    by_name = {column.name: column for column in changed}
    return tuple(by_name.get(column.name, column) for column in columns)
