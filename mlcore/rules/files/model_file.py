"""Model files: versioned JSON, or a text of rules, which text_file.py reads."""

import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args

from mlcore.data.columns import Column, Kind, TrimmedColumn
from mlcore.data.dataset import Dataset
from mlcore.data.id_columns import id_columns
from mlcore.data.notation import Notation
from mlcore.rules import expressions
from mlcore.rules.files.expression_json import (
    ColumnsByName,
    read_expression,
    read_gene,
    write_expression,
    write_gene,
)
from mlcore.rules.files.json_faults import TOO_DEEP, JsonFaultError, names_in, reading, require
from mlcore.rules.files.trimming import trimmed, trimmed_guidance
from mlcore.rules.ruleset import MOST_NUMBER, MOST_POINTS, Decision, Rule, RuleSet
from mlcore.rules.text.reading import TextOfRules
from mlcore.rules.text.unmeasured import UnmeasuredRules, is_measured
from mlcore.rules.track.record import TrackRecord, read_track_record, write_track_record
from mlcore.rules.voting import POINTS_PER_LOGIT, VOTING_KINDS, VotingKind, VotingName
from mlcore.support.atomic_write import write_atomically
from mlcore.support.errors import DataError
from mlcore.support.limits import MAX_DEPTH, MAX_MODEL_BYTES

FORMAT, VERSION = "rulescope-model", 3
"""Version 2 adds texts, lists, orders, classes, grades, laws, notices and skipped numbers.
Version 3 adds the names of id columns, columns that list only some of their values, how
each column was written, the scale of the points, why labels have no rules, each rule's number,
the track record, and whether the probabilities were measured."""
# Points are added up as float32, which holds whole numbers up to here.
_MOST_EXACT = 2**24
# What may come before JSON's first bracket: space, a byte order mark, and UTF-16's zeros.
_BEFORE_JSON = b" \t\r\n\xef\xbb\xbf\xfe\xff\0"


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
    text: TextOfRules | None = field(default=None, compare=False)
    """What it was read from, if that was no JSON."""

    @property
    def picks_likeliest(self) -> bool:
        """Whether, as in version 1, the rules give any number of classes and the likeliest wins."""
        return len(self.classes or ()) == len(self.rules.labels) and not self.rules.gives_one_class

    @property
    def may_have_seen_all_rows(self) -> bool:
        """Whether it was learned, and nothing says that any rows were held out from that."""
        rows_from = self.track_record.rows_from if self.track_record else None
        # Typed rules have no settings, even once an update has learned some of them.
        is_learned = bool(self.settings) or rows_from == "training"
        return is_learned and rows_from != "held-out"

    @property
    def notices(self) -> list[str]:
        """What may have been misread in its file."""
        return self.text.notices if self.text else []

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
    def load(cls, path: str | os.PathLike[str]) -> "SavedModel":
        with Path(path).open("rb") as file:
            return cls.from_bytes(file.read(MAX_MODEL_BYTES + 1), Path(path).name)

    @classmethod
    def from_bytes(cls, content: bytes, name: str) -> "SavedModel":
        """Read JSON or a text of rules, whichever the content is. Errors call the file `name`."""
        _check_size(content, name)
        if content.lstrip(_BEFORE_JSON).startswith((b"{", b"[")):
            return cls.from_json(content, name)
        text = TextOfRules(content, name)
        rules = text.rules()
        classes = list(rules.labels) if rules.gives_one_class else None
        return cls(rules, classes=classes, text=text)

    @classmethod
    def from_json(cls, content: bytes, name: str) -> "SavedModel":
        _check_size(content, name)
        try:
            document = _decoded(content)
            if (version := document["version"]) > VERSION:
                message = f"{name} has model format version {version}."
                raise DataError(f"{message} Upgrade rulescope to open it.")
            return cls._from_document(document)
        except JsonFaultError as fault:
            raise DataError(
                f"{name} is not a rulescope model, or is damaged: {fault}. Save or download the "
                "model again."
            ) from fault

    @classmethod
    def _from_document(cls, document: dict[str, Any]) -> "SavedModel":
        rules = read_rule_set(document)
        with reading("its classes"):
            classes = _read_classes(document["classes"], rules)
        with reading("its learner and settings"):
            learner, settings = document["learner"], document["settings"]
            require(isinstance(learner, str), "its learner has no name")
            require(isinstance(settings, dict), "its settings have no names")
            json.dumps(settings, allow_nan=False)  # Or else it could not be saved again.
        with reading("its id columns"):
            ids = names_in(document.get("id_columns", []))
        with reading("its track record"):
            track_record = read_track_record(document.get("track_record"), rules)
        return cls(
            rules=rules,
            learner=learner,
            settings=settings,
            classes=classes,
            id_columns=ids,
            track_record=track_record,
        )


def _decoded(content: bytes) -> dict[str, Any]:
    """Return the JSON, if it says that it is a model of some version."""
    try:
        document = json.loads(content)
    except RecursionError:
        raise JsonFaultError(TOO_DEEP) from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno:,}, character {error.colno:,}"
        raise JsonFaultError(f"it is cut short or garbled at {place}") from error
    except ValueError as error:
        raise JsonFaultError("it is garbled") from error
    is_model = isinstance(document, dict) and document.get("format") == FORMAT
    require(is_model, "it holds something else")
    version = document.get("version")
    require(type(version) is int and version >= 1, "it has no format version")
    return document


def _read_classes(classes: Any, rules: RuleSet) -> list[Any] | None:
    if classes is None:
        return None
    fits = isinstance(classes, list) and len(classes) - len(rules.labels) in (0, 1)
    require(fits, "its classes differ from its labels")
    are_alike = any(all(isinstance(c, kind) for c in classes) for kind in (str, int | float))
    require(are_alike, "its classes are neither all words nor all numbers")
    json.dumps(classes, allow_nan=False)
    return classes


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
    return entry | {"trimmed": True} if isinstance(column, TrimmedColumn) else entry


def _write_rule(rule: Rule) -> dict[str, Any]:
    return {
        "if": write_expression(rule.body),
        "then": rule.votes,
        "genome": [write_gene(gene) for gene in rule.genome],
        "edited": rule.edited,
        "number": rule.number,
    }


def _read_column(entry: dict[str, Any]) -> Column:
    return (TrimmedColumn if entry.get("trimmed") else Column)(
        name=str(entry["name"]),
        kind=entry["kind"],
        categories=names_in(entry["categories"]),
        notation=Notation.from_json(entry.get("notation", {})),
    )


@reading("its voting and decision")
def read_rule_set(document: dict[str, Any]) -> RuleSet:
    with reading("its columns"):
        columns = tuple(map(_read_column, document["columns"]))
        kinds = {column.kind for column in columns}
    by_name = {column.name: column for column in columns}
    require(kinds <= set(get_args(Kind)), "a column has an unknown kind")
    require(len(by_name) == len(columns), "two columns have one name")
    with reading("its labels"):
        labels = names_in(document["labels"])
        baselines = tuple(map(float, document["baselines"]))
        marks = tuple(map(int, document["pass_marks"]))
    require(bool(labels), "it has no labels")
    voting = document["voting"]
    require(voting in get_args(VotingName), "its voting is unknown")
    voting_kind = VOTING_KINDS[voting]
    with reading("its rules"):
        rules = tuple(_read_rule(entry, by_name, voting_kind) for entry in document["rules"])
    require(len(set(labels)) == len(labels) == len(baselines), "its labels don't add up")
    require(all(0 <= baseline <= 1 for baseline in baselines), "a baseline is no probability")
    require(len(marks) == len(labels) * voting_kind.has_points, "its pass marks don't add up")
    require({n for rule in rules for n in rule.labels} <= set(labels), "a rule's label is unknown")
    decision = Decision(**document.get("decision", {}))
    graded = bool(document.get("graded"))
    require(not (graded and voting_kind.is_exclusive), "its labels are both classes and grades")
    kind_of_set = RuleSet if document.get("measured", True) else UnmeasuredRules
    model = kind_of_set(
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
        raise JsonFaultError(fault)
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
    require(type(value) is int and 0 <= value <= MOST_NUMBER, "a rule's number is out of range")
    return value


def _read_scale(value: Any) -> float:
    # Far wider than any learner's scale, and narrow enough that no sum of points overflows.
    least, most = 1 / MOST_POINTS, MOST_POINTS
    fits = type(value) in (int, float) and least <= value <= most
    require(fits, f"its points_per_logit is not a number from {least:g} to {most:,}")
    return float(value)


def _read_unlearned(reasons: Any, labels: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    fits = isinstance(reasons, dict) and all(isinstance(text, str) for text in reasons.values())
    require(fits, "its unlearned labels do not each have a reason in words")
    require(set(reasons) <= set(labels), "an unlearned label is unknown")
    return tuple(reasons.items())


def _read_rule(entry: dict[str, Any], columns: ColumnsByName, voting: VotingKind) -> Rule:
    votes = dict(entry["then"])
    weights = tuple(map(float, votes.values()))
    for fault in filter(None, map(voting.fault, weights)):
        raise JsonFaultError(fault)
    require(all(abs(weight) <= _MOST_EXACT for weight in weights), "a rule has too many points")
    require(voting.fits(len(votes)), f"a rule has {len(votes) or 'no'} labels")
    genome = tuple(read_gene(gene, columns) for gene in entry["genome"])
    body = read_expression(entry["if"], columns)
    trees = [body, *(gene.tree for gene in genome if gene.tree is not None)]
    require(max(map(expressions.depth, trees)) <= MAX_DEPTH, TOO_DEEP)
    number = _read_rule_number(entry.get("number", 0))
    return Rule(body, tuple(votes), weights, genome, bool(entry["edited"]), number)
