"""Where a generation's rules came from, in words that can be shown without the engine."""

import json
import zlib
from collections.abc import Callable, Iterable
from typing import NamedTuple

from mlcore.evolution.lineage import CAUSES, UNKNOWN, Birth
from mlcore.rules.expressions import Expression
from mlcore.rules.ruleset import Rule, RuleSet
from mlcore.rules.text.printing import expression_text
from mlcore.selection.rule_path import RulePath
from mlcore.support.arrays import Ints
from mlcore.support.limits import most_bytes

OTHER_SOURCES = "guidance", "earlier_model", "new_rows", "edit"
"""Where a rule comes from that is not among a run's own candidates."""


class RuleOrigin(NamedTuple):
    generation: int
    """UNKNOWN if the run did not breed the rule, or did not record when."""
    causes: tuple[str, ...]
    """Of `lineage.CAUSES`, or one of OTHER_SOURCES. It is empty if they were not recorded."""
    parents: tuple[str, ...] = ()
    """Their IF parts."""

    @classmethod
    def of_birth(cls, birth: Birth, body_of: Callable[[Ints], Expression]) -> "RuleOrigin":
        parents = tuple(expression_text(body_of(parent)) for parent in birth.parents)
        return cls(birth.generation, birth.causes, parents)

    @property
    def was_bred(self) -> bool:
        return self.generation != UNKNOWN


class Origins(dict[str, RuleOrigin]):
    """By the text of a rule's IF part, so a rule keeps its origin until that is edited."""

    @classmethod
    def of_path(
        cls, path: RulePath, rule_sets: Iterable[RuleSet], earlier: RuleSet | None = None
    ) -> "Origins":
        """`earlier` is the model that the rule sets bring up to date, if they do."""
        sources = {rule.body: "guidance" for rule in path.kept_rules}
        sources |= {rule.body: "earlier_model" for rule in earlier or ()}
        origins = cls()
        for body in dict.fromkeys(rule.body for rules in rule_sets for rule in rules):
            if body in sources:
                origins[expression_text(body)] = RuleOrigin(UNKNOWN, (sources[body],))
            elif birth := path.birth(body):
                origins[expression_text(body)] = RuleOrigin.of_birth(birth, path.body_of)
            elif earlier is not None:
                origins[expression_text(body)] = RuleOrigin(UNKNOWN, ("new_rows",))
        return origins

    def of(self, rule: Rule) -> RuleOrigin:
        without_record = RuleOrigin(UNKNOWN, ("edit",) if rule.edited else ())
        return self.get(expression_text(rule.body), without_record)

    def packed(self) -> bytes:
        return zlib.compress(json.dumps(self).encode(), 1)

    @classmethod
    def unpacked(cls, content: bytes) -> "Origins":
        saved = json.loads(zlib.decompressobj().decompress(content, most_bytes()))
        origins = cls()
        for text, (generation, causes, parents) in saved.items():
            origins[text] = RuleOrigin(
                generation=int(generation),
                causes=tuple(cause for cause in (*CAUSES, *OTHER_SOURCES) if cause in causes),
                parents=tuple(map(str, parents)),
            )
        return origins
