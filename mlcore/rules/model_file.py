"""Models as versioned JSON."""

import json
import math
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from mlcore.data.columns import Column, Kind, TrimmedColumn
from mlcore.data.dataset import Dataset
from mlcore.data.id_columns import id_columns
from mlcore.data.notation import Notation
from mlcore.rules import expressions
from mlcore.rules.rule import FormulaGene, Gene
from mlcore.rules.ruleset import MOST_NUMBER, MOST_POINTS, Decision, Rule, RuleSet
from mlcore.rules.track_record import TrackRecord, read_track_record, write_track_record
from mlcore.rules.trimming import trimmed, trimmed_guidance
from mlcore.rules.voting import POINTS_PER_LOGIT, VOTING_KINDS, VotingKind, VotingName
from mlcore.support.atomic_write import write_atomically
from mlcore.support.errors import DataError
from mlcore.support.limits import MAX_DEPTH, MAX_MODEL_BYTES

FORMAT, VERSION = "rulescope-model", 3
"""Version 2 adds texts, lists, orders, classes, grades, laws, notices and skipped numbers.
Version 3 adds the names of id columns, columns that list only some of their values, how
each column was written, the scale of the points, why labels have no rules, and each rule's
number."""
Columns = dict[str, Column]
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep"


@dataclass(frozen=True)
class SavedModel:
    """A rule set, with the name and settings of the learner that it came from."""

    rules: RuleSet
    learner: str = "gc-k"
    settings: dict[str, Any] = field(default_factory=dict)
    classes: list[Any] | None = None
    """The values that the labels stand for, if the target was one column: see `Values`."""
    id_columns: tuple[str, ...] = ()
    """The names of the training file's id columns, which SQL keeps beside the labels."""
    track_record: TrackRecord | None = None

    @property
    def picks_likeliest(self) -> bool:
        """Whether, as in version 1, the rules give any number of classes and the likeliest wins."""
        return len(self.classes or ()) == len(self.rules.labels) and not self.rules.gives_one_class

    def with_ids_of(self, data: Dataset | None) -> "SavedModel":
        """Remember the data's id columns, unless the model already knows its training file's."""
        if self.id_columns or data is None:
            return self
        return replace(self, id_columns=id_columns(data))

    def to_json(self) -> bytes:
        """Return a file to hand to others. It holds no value of a column that no rule reads."""
        settings = dict(self.settings)
        if isinstance(guidance := settings.get("guidance"), str):
            settings["guidance"] = trimmed_guidance(guidance, self.rules)
        return replace(self, rules=trimmed(self.rules), settings=settings).to_whole_json()

    def to_whole_json(self) -> bytes:
        """Return a file with every column's values and whole genomes, to store beside the data."""
        document: dict[str, Any] = {"format": FORMAT, "version": VERSION, "learner": self.learner}
        document |= {"settings": self.settings, "classes": self.classes}
        document |= {"id_columns": self.id_columns}
        document |= write_rule_set(self.rules)
        document |= {"track_record": write_track_record(self.track_record, self.rules)}
        return json.dumps(document, allow_nan=False).encode()

    def save(self, path: str | os.PathLike[str]) -> None:
        _check_size(content := self.to_json(), Path(path).name)
        write_atomically(path, content)

    @classmethod
    def from_json(cls, content: bytes, name: str) -> "SavedModel":
        """Read a model file's content. Errors call the file `name`."""
        _check_size(content, name)
        try:
            document = json.loads(content)
            _require(document["format"] == FORMAT, "it holds something else")
            version = int(document["version"])
            if 1 <= version <= VERSION:
                rules, classes = read_rule_set(document), document["classes"]
                fits = classes is None or len(classes) - len(rules.labels) in (0, 1)
                _require(fits, "classes differ")
                return cls(
                    rules=rules,
                    learner=str(document["learner"]),
                    settings=dict(document["settings"]),
                    classes=classes,
                    id_columns=tuple(map(str, document.get("id_columns", ()))),
                    track_record=read_track_record(document.get("track_record"), rules),
                )
        except RecursionError:
            raise DataError(f"{name} is not a rulescope model: {_TOO_DEEP}.") from None
        except (ValueError, LookupError, TypeError, ArithmeticError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise DataError(f"{name} is not a rulescope model, or is damaged: {cause}.") from error
        raise DataError(f"{name} has model format version {version}. Upgrade rulescope to open it.")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "SavedModel":
        with Path(path).open("rb") as file:
            return cls.from_json(file.read(MAX_MODEL_BYTES + 1), Path(path).name)


def _check_size(content: bytes, name: str) -> None:
    if len(content) > MAX_MODEL_BYTES:
        raise DataError(
            f"{name} is over the limit of {MAX_MODEL_BYTES >> 20} MiB for a model. "
            "Learn fewer rules, with a lower max_conditions."
        )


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
    return entry | {"trimmed": True} if isinstance(column, TrimmedColumn) else entry


def _write_rule(rule: Rule) -> dict[str, Any]:
    votes = dict(zip(rule.labels, rule.weights, strict=True))
    return {
        "if": _write_expression(rule.body),
        "then": votes,
        "genome": [_write_gene(gene) for gene in rule.genome],
        "edited": rule.edited,
        "number": rule.number,
    }


def _write_gene(gene: Gene | FormulaGene) -> dict[str, Any]:
    if isinstance(gene, FormulaGene):
        term = None if gene.tree is None else _write_term(gene.tree)
        return {"head": gene.head, "tail": gene.tail, "term": term}
    return {
        "head": gene.head,
        "tail": [
            [subject if isinstance(subject, str) else _write_term(subject), _write_constant(value)]
            for subject, value in gene.tail
        ],
        "tree": gene.tree and _write_expression(gene.tree),
    }


def _write_term(term: expressions.Term) -> Any:
    if isinstance(term, expressions.Operation):
        return {term.sign: [_write_term(term.left), _write_term(term.right)]}
    if isinstance(term, expressions.Reading):
        return {"column": term.column, "fill": term.fill}
    return _write_expression(term) if isinstance(term, expressions.Condition) else term


def _write_expression(expression: expressions.Expression) -> Any:
    if isinstance(expression, expressions.Formula):
        return {"formula": [_write_term(expression.term), expression.operator, expression.value]}
    if isinstance(expression, expressions.Condition):
        return [expression.column, expression.operator, _write_constant(expression.value)]
    if isinstance(expression, expressions.Not):
        return {"not": _write_expression(expression.term)}
    terms = [_write_expression(term) for term in expression.terms]
    return {"and" if isinstance(expression, expressions.And) else "or": terms}


def _write_constant(value: expressions.Constant) -> Any:
    return value.isoformat() if isinstance(value, pd.Timestamp) else value


def _require(fact: bool, fault: str) -> None:
    if not fact:
        raise ValueError(fault)


def _read_column(entry: dict[str, Any]) -> Column:
    return (TrimmedColumn if entry.get("trimmed") else Column)(
        name=str(entry["name"]),
        kind=entry["kind"],
        categories=tuple(map(str, entry["categories"])),
        notation=Notation.from_json(entry.get("notation", {})),
    )


def read_rule_set(document: dict[str, Any]) -> RuleSet:
    columns = tuple(map(_read_column, document["columns"]))
    by_name = {column.name: column for column in columns}
    labels, voting = tuple(map(str, document["labels"])), document["voting"]
    _require(voting in get_args(VotingName), "its voting is unknown")
    voting_kind = VOTING_KINDS[voting]
    baselines = tuple(map(float, document["baselines"]))
    marks = tuple(map(int, document["pass_marks"]))
    rules = tuple(_read_rule(entry, by_name, voting_kind) for entry in document["rules"])
    _require(
        {column.kind for column in columns} <= set(get_args(Kind)), "a column has an unknown kind"
    )
    _require(len(set(labels)) == len(labels) == len(baselines), "its labels don't add up")
    _require(all(0 <= baseline <= 1 for baseline in baselines), "a baseline is no probability")
    _require(len(marks) == len(labels) * voting_kind.has_points, "its pass marks don't add up")
    _require({n for rule in rules for n in rule.labels} <= set(labels), "a rule's label is unknown")
    decision = Decision(**document.get("decision", {}))
    graded = bool(document.get("graded"))
    _require(not (graded and voting_kind.is_exclusive), "its labels are both classes and grades")
    model = RuleSet(
        rules=rules,
        columns=columns,
        labels=labels,
        baselines=baselines,
        voting=voting,
        pass_marks=marks,
        decision=decision,
        graded=graded,
        notices=tuple(map(str, document.get("notices", ()))),
        last_number=_read_rule_number(document.get("last_number", 0)),
        points_per_logit=_read_scale(document.get("points_per_logit", POINTS_PER_LOGIT)),
        unlearned=_read_unlearned(document.get("unlearned", {}), labels),
    )
    if fault := decision.fault(model):
        raise ValueError(fault)
    return _skipping(model, set(map(_read_rule_number, document.get("skipped", ()))))


def _skipping(rules: RuleSet, skipped: set[int]) -> RuleSet:
    """Version 2 gave a rule no number. It listed those that were left out in counting from 1."""
    if not skipped:
        return rules
    last = len(rules) + len(skipped)
    free = (number for number in range(1, last + 1) if number not in skipped)
    numbered = tuple(replace(rule, number=next(free)) for rule in rules)
    return replace(rules, rules=numbered, last_number=last)


def _read_rule_number(value: Any) -> int:
    _require(type(value) is int and 0 <= value <= MOST_NUMBER, "a rule's number is out of range")
    return value


def _read_scale(value: Any) -> float:
    # Far wider than any learner's scale, and narrow enough that no sum of points overflows.
    least, most = 1 / MOST_POINTS, MOST_POINTS
    fits = type(value) in (int, float) and least <= value <= most
    _require(fits, f"its points_per_logit is not a number from {least:g} to {most:,}")
    return float(value)


def _read_unlearned(reasons: Any, labels: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    fits = isinstance(reasons, dict) and all(isinstance(text, str) for text in reasons.values())
    _require(fits, "its unlearned labels do not each have a reason in words")
    _require(set(reasons) <= set(labels), "an unlearned label is unknown")
    return tuple(reasons.items())


def _read_rule(entry: dict[str, Any], columns: Columns, voting: VotingKind) -> Rule:
    votes = dict(entry["then"])
    weights = tuple(map(float, votes.values()))
    for fault in filter(None, map(voting.fault, weights)):
        raise ValueError(fault)
    _require(voting.fits(len(votes)), f"a rule has {len(votes) or 'no'} labels")
    genome = tuple(_read_gene(gene, columns) for gene in entry["genome"])
    body = _read_expression(entry["if"], columns)
    trees = [body, *(gene.tree for gene in genome if gene.tree is not None)]
    _require(max(map(expressions.depth, trees)) <= MAX_DEPTH, _TOO_DEEP)
    number = _read_rule_number(entry.get("number", 0))
    return Rule(body, tuple(votes), weights, genome, bool(entry["edited"]), number)


def _read_gene(entry: dict[str, Any], columns: Columns) -> Gene | FormulaGene:
    head = tuple(map(str, entry["head"]))
    if "term" in entry:
        term = None if entry["term"] is None else _read_term(entry["term"], columns)
        return FormulaGene(head, tuple(map(str, entry["tail"])), term)
    return Gene(
        head,
        tuple(_read_terminal(subject, value, columns) for subject, value in entry["tail"]),
        None if entry["tree"] is None else _read_expression(entry["tree"], columns),
    )


def _read_terminal(
    subject: Any, value: Any, columns: Columns
) -> tuple[str | expressions.Term, expressions.Constant]:
    if isinstance(subject, str):
        return subject, _read_constant(value, columns[subject])
    law = _read_term(subject, columns)
    _require(expressions.depth(law) == 1, "a gene holds a formula that is no law")
    return law, _read_number(value)


def _read_term(entry: Any, columns: Columns) -> expressions.Term:
    if isinstance(entry, list):
        return _read_condition(entry, columns)
    if not isinstance(entry, dict):
        return _read_number(entry)
    if "column" in entry:
        _require(columns[entry["column"]].kind == "number", "a formula's column holds no numbers")
        fill = entry["fill"]
        return expressions.Reading(entry["column"], None if fill is None else _read_number(fill))
    ((sign, (left, right)),) = entry.items()
    _require(sign in get_args(expressions.Sign), f"the sign {sign!r} is unknown")
    return expressions.Operation(sign, _read_term(left, columns), _read_term(right, columns))


def _read_condition(entry: list[Any], columns: Columns) -> expressions.Condition:
    column, operator, value = entry
    _require(operator in expressions.OPPOSITE, f"the operator {operator!r} is unknown")
    fits = value is None if operator.startswith("is") else value is not None
    _require(fits and operator in _operators(columns[column].kind), f"{entry} makes no sense")
    return expressions.Condition(column, operator, _read_constant(value, columns[column]))


def _operators(kind: Kind) -> Collection[str]:
    if verb := expressions.FINDING.get(kind):
        return verb, expressions.OPPOSITE[verb], "is missing", "is known"
    return *("=≠" if kind == "category" else "=≠<≤>≥"), "is missing", "is known"


def _read_expression(entry: Any, columns: Columns) -> expressions.Expression:
    if isinstance(entry, list):
        return _read_condition(entry, columns)
    if "formula" in entry:
        term, operator, value = entry["formula"]
        _require(operator in tuple("<≤>≥"), f"a formula cannot be compared by {operator!r}")
        return expressions.Formula(_read_term(term, columns), operator, _read_number(value))
    if "not" in entry:
        return expressions.Not(_read_expression(entry["not"], columns))
    join, word = (expressions.And, "and") if "and" in entry else (expressions.Or, "or")
    return join(tuple(_read_expression(term, columns) for term in entry[word]))


def _read_constant(value: Any, column: Column) -> expressions.Constant:
    if value is None:
        return None
    if column.kind == "ordered":
        return column.level(value)
    if column.kind not in ("number", "date"):
        return str(value)
    if column.kind == "date":
        _require(bool(re.match(r"\d{4}-", value)), f"the date {value!r} is not written year first")
        date = pd.Timestamp(value)
        _require(isinstance(date, pd.Timestamp) and date.tz is None, f"{value!r} is no date")
        return date
    return _read_number(value)


def _read_number(value: Any) -> float:
    _require(math.isfinite(value), "a number is not finite")
    return float(value)
