"""A rule set as JSON, both ways. The reader trusts nothing, since a file may be a stranger's."""

from typing import Any, get_args

from mlcore.data.columns import Column, Kind, TrimmedColumn
from mlcore.data.notation import Notation
from mlcore.rules.expressions import depth
from mlcore.rules.files.expression_json import (
    ColumnsByName,
    read_expression,
    read_gene,
    write_expression,
    write_gene,
)
from mlcore.rules.files.json_faults import (
    TOO_DEEP,
    JsonFaultError,
    names_in,
    read_rule_number,
    reading,
    require,
)
from mlcore.rules.files.upgrades import upgraded_rule_set
from mlcore.rules.ruleset import MOST_POINTS, Decision, Rule, RuleSet
from mlcore.rules.text.unmeasured import UnmeasuredRules, is_measured
from mlcore.rules.voting import VOTING_KINDS, VotingKind, VotingName
from mlcore.support.limits import MAX_DEPTH, MAX_NAMED_GAPS

# Points are added up as float32, which holds whole numbers up to here.
_MOST_EXACT_POINTS = 2**24


def write_rule_set(rules: RuleSet) -> dict[str, Any]:
    return {
        "voting": rules.voting,
        "labels": rules.labels,
        "baselines": rules.baselines,
        "pass_marks": rules.pass_marks,
        "decision": rules.decision._asdict(),
        "graded": rules.graded,
        "notices": rules.notices,
        "last_number": rules.last_number,
        "points_per_logit": float(rules.points_per_logit),
        "unlearned": dict(rules.unlearned),
        "measured": is_measured(rules),
        "rules": [_write_rule(rule) for rule in rules],
        "columns": [write_column(column) for column in rules.columns],
    }


def write_column(column: Column) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "name": column.name,
        "kind": column.kind,
        "categories": column.categories,
    }
    if notation := column.notation.to_json():
        entry["notation"] = notation
    if isinstance(column, TrimmedColumn):
        entry["trimmed"] = True
    return entry


def _write_rule(rule: Rule) -> dict[str, Any]:
    return {
        "if": write_expression(rule.body),
        "then": rule.votes,
        "genome": [write_gene(gene) for gene in rule.genome],
        "edited": rule.edited,
        "number": rule.number,
    }


@reading("its voting and decision")
def read_rule_set(document: dict[str, Any]) -> RuleSet:
    """Raise `JsonFaultError` if the document is damaged."""
    document = upgraded_rule_set(document)
    with reading("its columns"):
        columns = _read_columns(document["columns"])
    with reading("its labels"):
        labels = names_in(document["labels"])
        baselines = tuple(map(float, document["baselines"]))
        pass_marks = tuple(map(int, document["pass_marks"]))
    require(bool(labels), "it has no labels")
    require(document["voting"] in get_args(VotingName), "its voting is unknown")
    voting = VOTING_KINDS[document["voting"]]
    with reading("its rules"):
        rules = tuple(_read_rule(entry, columns, voting) for entry in document["rules"])
    model_type = RuleSet if document["measured"] else UnmeasuredRules
    model = model_type(
        rules=rules,
        columns=tuple(columns.values()),
        labels=labels,
        baselines=baselines,
        voting=document["voting"],
        pass_marks=pass_marks,
        decision=Decision(**document["decision"]),
        graded=bool(document["graded"]),
        notices=tuple(map(str, document["notices"])),
        last_number=read_rule_number(document["last_number"]),
        points_per_logit=_read_scale(document["points_per_logit"]),
        unlearned=_read_unlearned(document["unlearned"], labels),
    )
    _check_parts_agree(model)
    return model


def _check_parts_agree(rules: RuleSet) -> None:
    voting, n_labels = rules.voting_kind, len(rules.labels)
    require(len(rules.baselines) == n_labels, "its labels don't add up")
    require(all(0 <= share <= 1 for share in rules.baselines), "a baseline is no probability")
    n_pass_marks = n_labels if voting.has_points else 0
    require(len(rules.pass_marks) == n_pass_marks, "its pass marks don't add up")
    voted = {label for rule in rules for label in rule.labels}
    require(voted <= set(rules.labels), "a rule's label is unknown")
    require(not (rules.graded and voting.is_exclusive), "its labels are both classes and grades")
    if fault := rules.decision.fault(voting, n_labels):
        raise JsonFaultError(fault)


def _read_columns(entries: Any) -> ColumnsByName:
    columns = {}
    for entry in entries:
        column_type = TrimmedColumn if entry.get("trimmed") else Column
        column = column_type(
            name=str(entry["name"]),
            kind=entry["kind"],
            categories=names_in(entry["categories"]),
            notation=Notation.from_json(entry.get("notation", {})),
        )
        require(column.kind in get_args(Kind), "a column has an unknown kind")
        require(
            len(column.notation.gaps) <= MAX_NAMED_GAPS,
            f"a column has more than {MAX_NAMED_GAPS:,} values named as gaps",
        )
        require(column.name not in columns, "two columns have one name")
        columns[column.name] = column
    return columns


def _read_scale(value: Any) -> float:
    # Far wider than any learner's scale, and narrow enough that no sum of points overflows.
    least, most = 1 / MOST_POINTS, MOST_POINTS
    is_in_range = type(value) in (int, float) and least <= value <= most
    require(is_in_range, f"its points_per_logit is not a number from {least:g} to {most:,}")
    return float(value)


def _read_unlearned(reasons: Any, labels: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    require(
        isinstance(reasons, dict) and all(isinstance(text, str) for text in reasons.values()),
        "its unlearned labels do not each have a reason in words",
    )
    require(set(reasons) <= set(labels), "an unlearned label is unknown")
    return tuple(reasons.items())


def _read_rule(entry: dict[str, Any], columns: ColumnsByName, voting: VotingKind) -> Rule:
    votes = dict(entry["then"])
    weights = tuple(map(float, votes.values()))
    for weight in weights:
        if fault := voting.weight_fault(weight):
            raise JsonFaultError(fault)
        require(abs(weight) <= _MOST_EXACT_POINTS, "a rule has too many points")
    require(voting.allows_labels(len(votes)), f"a rule has {len(votes) or 'no'} labels")
    genome = tuple(read_gene(gene, columns) for gene in entry["genome"])
    body = read_expression(entry["if"], columns)
    trees = [body, *(gene.tree for gene in genome if gene.tree is not None)]
    require(max(map(depth, trees)) <= MAX_DEPTH, TOO_DEEP)
    return Rule(
        body=body,
        labels=tuple(votes),
        weights=weights,
        genome=genome,
        edited=bool(entry["edited"]),
        number=read_rule_number(entry.get("number", 0)),
    )
