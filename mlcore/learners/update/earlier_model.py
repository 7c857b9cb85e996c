"""The model that an update starts from, made ready for the old and the new rows together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset
from mlcore.data.encoding import columns_of
from mlcore.rules.expressions import readings
from mlcore.rules.files.expression_json import read_expression, write_expression
from mlcore.rules.files.rule_set_json import read_rule_set, write_rule_set
from mlcore.rules.ruleset import Rule, RuleSet
from mlcore.support.arrays import Flags


@dataclass(frozen=True, eq=False)
class EarlierModel:
    rules: RuleSet
    """With all of the data's columns, which the updated rules will have too."""
    refused: tuple[Rule, ...]
    """What a person has switched off or declined. Neither it nor its like is offered again."""
    is_new: Flags
    """Marks, among all of the data's rows, those that the rules have not seen."""

    @classmethod
    def of(
        cls, rules: RuleSet, refused: Sequence[Rule], data: Dataset, is_new: Flags
    ) -> "EarlierModel":
        """Fit some rules, and the refused ones, to the columns of `data`."""
        with_refused = replace(rules, rules=(*rules, *refused))
        used_columns = {column.name: column for column in with_refused.used_columns}
        columns = {
            column.name: _merged_column(used_columns.get(column.name, column), column)
            for column in columns_of(data.X)
        }

        def on_new_columns(rule: Rule) -> Rule:
            # An ordered answer knows its place in its column, which a new one may have moved.
            return replace(rule, body=read_expression(write_expression(rule.body), columns))

        def is_readable(rule: Rule) -> bool:
            # A model file may have been edited on data that had more columns.
            return all(reading.column in columns for reading in readings(rule.body))

        rules = rules.with_rules(on_new_columns(rule) for rule in rules.numbered)
        return cls(
            rules=replace(rules, columns=tuple(columns.values())),
            refused=tuple(on_new_columns(rule) for rule in refused if is_readable(rule)),
            is_new=is_new,
        )

    def to_json(self) -> dict[str, Any]:
        """The refused rules are written as part of the rule set, after its first `n_rules`."""
        with_refused = replace(self.rules, rules=(*self.rules, *self.refused))
        return {
            "n_rules": len(self.rules),
            "new_rows": np.flatnonzero(self.is_new).tolist(),
            **write_rule_set(with_refused),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any], n_rows: int) -> "EarlierModel":
        with_refused = read_rule_set(saved)
        n_rules = int(saved["n_rules"])
        is_new = np.zeros(n_rows, bool)
        is_new[saved["new_rows"]] = True
        return cls(
            rules=replace(with_refused, rules=with_refused.rules[:n_rules]),
            refused=with_refused.rules[n_rules:],
            is_new=is_new,
        )


def _merged_column(old: Column, in_data: Column) -> Column:
    """Return a column that rules read as they did, and that has the data's values if it can."""
    if old.kind != in_data.kind:
        return old
    if old.kind == "ordered":
        shared = tuple(answer for answer in in_data.categories if answer in old.categories)
        return in_data._replace(notation=old.notation) if shared == old.categories else old
    values = tuple(dict.fromkeys([*in_data.categories, *old.categories]))
    return in_data._replace(categories=values, notation=old.notation)
