"""Many rule sets of one run, packed small: no columns, and a rule that they share only once."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mlcore.data.columns import Column
from mlcore.rules.model_file import read_rule_set, write_rule_set
from mlcore.rules.ruleset import RuleSet
from mlcore.support.limits import most_bytes


def pack_rules(rule_sets: Sequence[RuleSet], about: Any = None) -> bytes:
    """`about` is any JSON that should come back with them."""
    pool = {id(rule): rule for rules in rule_sets for rule in rules}
    places = {key: place for place, key in enumerate(pool)}
    document = {
        "about": about,
        "pool": write_rule_set(replace(rule_sets[0], rules=tuple(pool.values()), columns=())),
        "sets": [write_rule_set(replace(rules, rules=(), columns=())) for rules in rule_sets],
        "members": [[places[id(rule)] for rule in rules] for rules in rule_sets],
    }
    return zlib.compress(json.dumps(document).encode(), 1)


def unpack_rules(content: bytes, columns: tuple[Column, ...]) -> tuple[list[RuleSet], Any]:
    document = json.loads(zlib.decompressobj().decompress(content, most_bytes()))
    pool = read_rule_set(document["pool"] | {"columns": [own._asdict() for own in columns]})
    rule_sets = [
        replace(read_rule_set(own), rules=tuple(pool[n] for n in members), columns=columns)
        for own, members in zip(document["sets"], document["members"], strict=True)
    ]
    return rule_sets, document["about"]
