"""Many rule sets of one run, packed small.

A rule that several sets share is stored once, in a pool. The columns are not stored, since the run
has them. Only one that differs from the first set's is: an edit may fill in a trimmed column.
"""

import json
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mlcore.data.columns import Column
from mlcore.rules.files.rule_set_json import read_rule_set, write_column, write_rule_set
from mlcore.rules.ruleset import RuleSet
from mlcore.support.limits import most_bytes


def pack_rules(rule_sets: Sequence[RuleSet], about: Any = None) -> bytes:
    """`about` is any JSON that should come back with them."""
    first = rule_sets[0]
    pool = {id(rule): rule for rules in rule_sets for rule in rules}
    place_in_pool = {rule_id: place for place, rule_id in enumerate(pool)}
    emptied = [
        replace(rules, rules=(), columns=_changed(rules.columns, first.columns))
        for rules in rule_sets
    ]
    document = {
        "about": about,
        "pool": write_rule_set(replace(first, rules=tuple(pool.values()), columns=())),
        "sets": [write_rule_set(rules) for rules in emptied],
        "members": [[place_in_pool[id(rule)] for rule in rules] for rules in rule_sets],
    }
    return zlib.compress(json.dumps(document).encode(), level=zlib.Z_BEST_SPEED)


def unpack_rules(content: bytes, columns: tuple[Column, ...]) -> tuple[list[RuleSet], Any]:
    """Return the rule sets, and what was packed `about` them. `columns` are the first set's."""
    document = json.loads(zlib.decompressobj().decompress(content, max_length=most_bytes()))
    emptied = [read_rule_set(entry) for entry in document["sets"]]
    # A rule of the pool may name a value that only a later set's column has.
    all_changes = [column for rules in emptied for column in rules.columns]
    pool_columns = [write_column(column) for column in _with_changes(columns, all_changes)]
    pool = read_rule_set(document["pool"] | {"columns": pool_columns})
    rule_sets = [
        replace(
            rules,
            rules=tuple(pool[place] for place in members),
            columns=_with_changes(columns, rules.columns),
        )
        for rules, members in zip(emptied, document["members"], strict=True)
    ]
    return rule_sets, document["about"]


def _changed(columns: tuple[Column, ...], first: tuple[Column, ...]) -> tuple[Column, ...]:
    return tuple(column for column, old in zip(columns, first, strict=True) if column != old)


def _with_changes(columns: tuple[Column, ...], changed: Sequence[Column]) -> tuple[Column, ...]:
    if not changed:
        return columns
    by_name = {column.name: column for column in changed}
    return tuple(by_name.get(column.name, column) for column in columns)
