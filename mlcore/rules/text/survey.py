"""A first reading of a text of rules, which finds out what model they belong to.

parsing.py reads rules about a model's columns and labels. A text file has no model beside it, so
this takes any name, and works out the columns, the labels and the voting from how they are used.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NoReturn, TypeVar, cast

from mlcore.data.columns import Column, Kind, TrimmedColumn
from mlcore.data.kinds.gaps import GAP_WORDS
from mlcore.data.notation import Notation
from mlcore.rules.expressions import ColumnValue, Condition, Expression, Operator, Term
from mlcore.rules.parsing import (
    ColumnList,
    FirstDecides,
    LabelList,
    LabelPoints,
    LineParser,
    Otherwise,
    Scale,
    Statement,
    Token,
)
from mlcore.rules.ruleset import MOST_POINTS, Decision, Rule, RuleSet
from mlcore.rules.text.printing import KEYWORDS, name_text
from mlcore.rules.text.unmeasured import UnmeasuredRules
from mlcore.rules.voting import IMPLIED, POINTS_PER_LOGIT, VOTING_KINDS, VotingName
from mlcore.support.errors import DataError
from mlcore.support.limits import MAX_LABELS

Said = TypeVar("Said")

# On this scale, a label may start from any number of points. The second reading knows the real one.
_ANY_MODEL = RuleSet((), (), (), (), points_per_logit=MOST_POINTS)
_MAY_FOLLOW_A_NAME = {*KEYWORDS, "contains", "has", "does", "per", "starts"}
_CODE = re.compile(r"0\d+")
_SHOWN_AS: dict[Kind, str] = {
    "number": "a number",
    "category": "a category",
    "date": "a date",
    "text": "a text",
    "list": "a list",
    "ordered": "an ordered answer",
}


@dataclass
class ColumnUse:
    """What the rules do with a column."""

    line: int
    """The first that reads it."""
    kinds: dict[Kind, int] = field(default_factory=dict)
    """Each kind that a condition needs it to be, with the first such line."""
    values: dict[str, None] = field(default_factory=dict)
    """The items that it is asked for, and what it is said to equal, as they are spelt."""


class TextSurvey:
    """A mistake raises a `DataError` that begins with its line."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.uses: dict[str, ColumnUse] = {}
        self.label_lines: dict[str, int] = {}
        """The first line that names each label, other than a list of them."""
        self.first_with_points: int | None = None
        self._statements: dict[int, Statement] = {}
        self._lines = lines
        for number, line in enumerate(lines, 1):
            if (statement := _Surveyor(line, number, self).statement()) is not None:
                self._statements[number] = statement
        self.declared = self._declared_columns()
        """The columns that a READ line describes."""

    def blank_model(self, columns: tuple[Column, ...]) -> UnmeasuredRules:
        """Return a model with no rules yet, for `parse_rules` to read the text into."""
        voting, listed, scale = self._voting(), self._only(LabelList), self._only(Scale)
        labels = self._labels(listed)
        has_points = VOTING_KINDS[voting].has_points
        if has_points:
            self._check_points(labels)
        graded = listed is not None and listed.are_grades
        if graded and VOTING_KINDS[voting].is_exclusive:
            _fail(min(self._all(Otherwise)), "OTHERWISE is for classes, and these are grades.")
        if not graded:
            self._check_not_remarked(IMPLIED, "GRADES and the labels, from the lowest up")
        return UnmeasuredRules(
            rules=(),
            columns=columns,
            labels=labels,
            baselines=(0.5,) * len(labels),
            voting=voting,
            pass_marks=(0,) * len(labels) if has_points else (),
            graded=graded,
            points_per_logit=POINTS_PER_LOGIT if scale is None else scale.points_per_logit,
        )

    def column(self, name: str) -> Column:
        """Return a column that the rules read, as the text alone describes it."""
        if name in self.declared:
            return self.declared[name]
        use, shown = self.uses[name], name_text(name)
        if "ordered" in use.kinds:
            _fail(
                use.kinds["ordered"],
                f"{shown} is compared with something that is no number, and no date such as "
                "2024-01-31. If that is an ordered answer, add a line with all the answers, "
                f"lowest first, such as: READ {shown} AS ordered {{low, medium, high}}",
            )
        if len(use.kinds) > 1:
            (first, first_line), (second, second_line), *_ = use.kinds.items()
            _fail(
                second_line,
                f"{shown} is {_SHOWN_AS[second]} here, but {_SHOWN_AS[first]} on line "
                f"{first_line}. A column has one kind.",
            )
        if not (use.kinds or use.values):
            # It is only tested for gaps, and may hold anything. NA is then no category.
            return TrimmedColumn(name, "category", (), Notation(gaps=tuple(sorted(GAP_WORDS))))
        # `x = 3` is taken for a number, since a cell that is none is then refused, not misread.
        kind: Kind = next(iter(use.kinds)) if use.kinds else "number"
        return (TrimmedColumn if kind in ("category", "list") else Column)(name, kind)

    def _all(self, kind: type[Said]) -> dict[int, Said]:
        """Return the statements of one kind, by line."""
        return {line: said for line, said in self._statements.items() if isinstance(said, kind)}

    def _only(self, kind: type[Said]) -> Said | None:
        found = self._all(kind)
        if len(lines := list(found)) > 1:
            _fail(lines[1], f"Line {lines[0]} has already settled this. Keep one of them.")
        return next(iter(found.values()), None)

    def _declared_columns(self) -> dict[str, Column]:
        declared = {}
        for line, statement in self._all(ColumnList).items():
            for column in statement.columns:
                if column.name in declared:
                    _fail(line, f"An earlier line says how to read {name_text(column.name)}.")
                declared[column.name] = column
        return declared

    def _voting(self) -> VotingName:
        """A line that does not suit the voting is refused at the second reading."""
        decision, otherwise = self._only(Decision), self._only(Otherwise)
        if self.first_with_points is not None or decision is not None:
            return "weighted"
        if otherwise is not None:
            return "class"
        if self._all(FirstDecides):
            return "first"
        self._check_not_remarked(VOTING_KINDS["first"].how, "PREDICT FIRST")
        for line, rule in self._all(Rule).items():
            if not rule.labels:
                _fail(line, "To give no label, the first rule must decide. Add PREDICT FIRST.")
        return "any"

    def _check_not_remarked(self, sentence: str, cure: str) -> None:
        """A comment decides nothing, but to pass over one of our own would change the model."""
        for number, line in enumerate(self._lines, 1):
            if line.strip() == f"# {sentence}":
                _fail(number, f"Only a comment says this. Remove it, or add a line: {cure}.")

    def _labels(self, listed: LabelList | None) -> tuple[str, ...]:
        if listed is not None:
            return listed.labels
        with_points = [statement.label for statement in self._all(LabelPoints).values()]
        labels = tuple(dict.fromkeys([*with_points, *self.label_lines]))
        if not labels:
            _fail(len(self._lines), "No rule has given a label. Add one, such as IF x > 3 THEN a.")
        if len(labels) > MAX_LABELS:
            _fail(self.label_lines[labels[-1]], f"There may be at most {MAX_LABELS:,} labels.")
        return labels

    def _check_points(self, labels: tuple[str, ...]) -> None:
        """Labels either need some points, or compete from a start."""
        do_compete, lines = bool(self._all(Decision)), dict[str, int]()
        for line, (label, word, _) in self._all(LabelPoints).items():
            if label in lines:
                _fail(line, f"Line {lines[label]} has already settled this. Keep one of them.")
            if word == "starts" and not do_compete:
                _fail(line, "STARTS goes with a line such as PREDICT TOP 1. Add one, or use NEEDS.")
            if word == "needs" and do_compete:
                _fail(line, "With PREDICT, labels compete. Remove that line, or use STARTS.")
            lines[label] = line
        for label in labels:
            if label not in lines and not do_compete:
                _fail(
                    self.label_lines.get(label) or min(self._all(LabelList)),
                    f"These rules have points, but no line says how many {name_text(label)} needs. "
                    f"Add one, such as: {name_text(label)} NEEDS 5",
                )


def _fail(line: int, message: str) -> NoReturn:
    raise DataError(f"Line {line}: {message}")


class _Surveyor(LineParser):
    """Takes any name, and notes its use in a survey. The conditions that it makes are not kept."""

    def __init__(self, line: str, number: int, survey: TextSurvey) -> None:
        super().__init__(line, _ANY_MODEL, f"Line {number}: ")
        self._line_number, self._survey = number, survey

    def _check_fits(self, statement: Statement, token: Token) -> None:
        """The voting is not known yet."""

    def _new_name(self, what: str) -> str:
        token, name = self._next, super()._new_name(what)
        is_in_rule = self.has_word(0, "if")
        runs_on = self._next.kind == "word" and self._next.word not in _MAY_FOLLOW_A_NAME
        if is_in_rule and token.kind == "word" and runs_on:
            both = name_text(f"{name} {self._next.text}")
            self._fail(f"This word is out of place. If {both} is one {what}, put it in quotes.")
        return name

    def _label(self, what: str = "label") -> str:
        label = self._new_name(what)
        self._survey.label_lines.setdefault(label, self._line_number)
        return label

    def _votes(self) -> dict[str, float]:
        return {} if self._take_no_label() else dict(self._several(self._vote))

    def _vote(self) -> tuple[str, float]:
        return self._label(), self._points() if self._next.kind == "number" else 1

    def _points(self, most: int = MOST_POINTS) -> float:
        self._survey.first_with_points = self._survey.first_with_points or self._line_number
        return super()._points(most)

    def _column(self) -> Column:
        """Return a column of whatever kind lets the parser go on."""
        name = self._new_name("column")
        self._survey.uses.setdefault(name, ColumnUse(self._line_number))
        ahead = [token.word for token in self._tokens[self._at : self._at + 3]]
        if ahead[0] == "has" or ahead == ["does", "not", "have"]:
            return Column(name, "list")
        return Column(name, "text" if ahead[0] in ("contains", "does") else "number")

    def _operand(self) -> Term:
        if isinstance(term := super()._operand(), ColumnValue):
            self._note(term.column, "number")
        return term

    def _search(self, column: Column) -> Expression:
        self._note(column.name, column.kind)
        return super()._search(column)

    def _value(self, column: Column, what: str) -> str:
        value = self._new_name(what)
        self._survey.uses[column.name].values[value] = None
        return value

    def _compare(self, column: Column, sign: str, token: Token | None = None) -> Condition:
        is_equality, written = sign in ("=", "≠"), token or self._next
        if token is None and is_equality:
            self._value(column, "value")
        elif token is None:
            self._new_name("value")
        if written.kind == "date":
            self._note(column.name, "date")
        elif not is_equality:
            self._note(column.name, "number" if written.kind == "number" else "ordered")
        elif written.kind != "number" or _CODE.fullmatch(written.text):
            self._note(column.name, "category")
        return Condition(column.name, cast(Operator, sign))

    def _note(self, name: str, kind: Kind) -> None:
        self._survey.uses[name].kinds.setdefault(kind, self._line_number)
