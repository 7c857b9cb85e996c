"""The model that an update starts from, made ready for the old and the new rows together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset
from mlcore.data.encoding import columns_of
from mlcore.rules.expressions import readings
from mlcore.rules.files.expression_json import read_expression, write_expression
from mlcore.rules.files.rule_set_json import read_rule_set, write_rule_set
from mlcore.rules.ruleset import Rule, RuleSet


@dataclass(frozen=True, eq=False)
class EarlierModel:
    rules: RuleSet
    """With all of the data's columns, which the updated rules will have too."""
    refused: tuple[Rule, ...]
    """What a person has switched off or declined. Neither it nor its like is offered again."""
    is_new: NDArray[np.bool_]
    """Marks, among all of the data's rows, those that the rules have not seen."""

    @classmethod
    def of(
        cls, rules: RuleSet, refused: Sequence[Rule], data: Dataset, is_new: NDArray[np.bool_]
    ) -> "EarlierModel":
        read = {c.name: c for c in replace(rules, rules=(*rules, *refused)).used_columns}
        columns = {c.name: _merged(read.get(c.name, c), c) for c in columns_of(data.X)}

        def rebound(rule: Rule) -> Rule:
            """An ordered answer knows its place in its column, which a new one may have moved."""
            return replace(rule, body=read_expression(write_expression(rule.body), columns))

        # A model file may have been edited on data that had more columns.
        usable = [r for r in refused if all(part.column in columns for part in readings(r.body))]
        ready = rules.with_rules(map(rebound, rules.numbered))
        ready = replace(ready, columns=tuple(columns.values()))
        return cls(ready, tuple(map(rebound, usable)), is_new)

    def to_json(self) -> dict[str, Any]:
        together = replace(self.rules, rules=(*self.rules, *self.refused))
        about = {"n_rules": len(self.rules), "new_rows": np.flatnonzero(self.is_new).tolist()}
        return about | write_rule_set(together)

    @classmethod
    def from_json(cls, saved: dict[str, Any], n_rows: int) -> "EarlierModel":
        together, n_rules = read_rule_set(saved), int(saved["n_rules"])
        is_new = np.zeros(n_rows, bool)
        is_new[saved["new_rows"]] = True
        rules = replace(together, rules=together.rules[:n_rules])
        return cls(rules, together.rules[n_rules:], is_new)


def _merged(old: Column, in_data: Column) -> Column:
    """Return a column that rules read as they did, and that has the data's values if it can."""
    if old.kind != in_data.kind:
        return old
    if old.kind == "ordered":
        shared = tuple(answer for answer in in_data.categories if answer in old.categories)
        return in_data._replace(notation=old.notation) if shared == old.categories else old
    values = tuple(dict.fromkeys([*in_data.categories, *old.categories]))
    return in_data._replace(categories=values, notation=old.notation)
