"""Where a generation's rules came from, in words that can be shown without the engine."""

import json
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from mlcore.evolution.lineage import CAUSES
from mlcore.rules.printing import expression_text
from mlcore.rules.ruleset import Rule, RuleSet
from mlcore.selection.rule_path import RulePath
from mlcore.support.limits import most_bytes


class Origin(NamedTuple):
    generation: int
    causes: tuple[str, ...]
    """Of `lineage.CAUSES`."""
    parents: tuple[str, ...]
    """Their IF parts."""


class Origins(dict[str, Origin]):
    """By the text of a rule's IF part, so a rule keeps its origin until that is edited."""

    @classmethod
    def of_path(cls, path: RulePath, rule_sets: Iterable[RuleSet]) -> "Origins":
        origins = cls()
        for body in dict.fromkeys(rule.body for rules in rule_sets for rule in rules):
            if birth := path.birth(body):
                parents = (expression_text(path.body_of(parent)) for parent in birth.parents)
                origins[expression_text(body)] = Origin(*birth[:2], tuple(parents))
        return origins

    def of(self, rule: Rule) -> Origin | None:
        return self.get(expression_text(rule.body))

    def packed(self) -> bytes:
        return zlib.compress(json.dumps(self).encode(), 1)

    @classmethod
    def unpacked(cls, content: bytes) -> "Origins":
        saved = json.loads(zlib.decompressobj().decompress(content, most_bytes()))
        return cls(
            (text, Origin(int(at), tuple(c for c in CAUSES if c in causes), (*map(str, parents),)))
            for text, (at, causes, parents) in saved.items()
        )
