"""A first reading of a text of rules, which finds out what model they belong to.

`rules/parsing.py` reads rules about a model's columns and labels. A text file has no model beside
it, so this works out the columns, the labels and the voting from how the text uses its names.
"""

from collections.abc import Sequence
from typing import NoReturn, TypeVar

from mlcore.data.columns import Column, Kind, TrimmedColumn
from mlcore.data.kinds.gaps import GAP_WORDS
from mlcore.data.notation import Notation
from mlcore.rules.ruleset import Decision, Rule
from mlcore.rules.text.line_parser import (
    ColumnList,
    FirstDecides,
    LabelList,
    LabelPoints,
    Otherwise,
    Scale,
    Statement,
)
from mlcore.rules.text.name_uses import NameUses
from mlcore.rules.text.printing import name_text
from mlcore.rules.text.unmeasured import UnmeasuredRules
from mlcore.rules.voting import IMPLIED, POINTS_PER_LOGIT, VOTING_KINDS, VotingName
from mlcore.support.errors import DataError
from mlcore.support.limits import MAX_LABELS

StatementType = TypeVar("StatementType")

_KIND_IN_WORDS: dict[Kind, str] = {
    "number": "a number",
    "category": "a category",
    "date": "a date",
    "text": "a text",
    "list": "a list",
    "ordered": "an ordered answer",
}


class TextSurvey:
    """What a text says of its model. A mistake raises a `DataError` that begins with its line."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self.uses = NameUses()
        self._statements: dict[int, Statement] = {}
        for line_number, line in enumerate(lines, 1):
            statement = self.uses.read_line(line, line_number)
            if statement is not None:
                self._statements[line_number] = statement
        self.declared_columns = self._declared_columns()
        """Those that a READ line describes, by name."""

    def blank_model(self, columns: tuple[Column, ...]) -> UnmeasuredRules:
        """Return a model with no rules yet, for `parse_rules` to read the text into."""
        voting = self._voting()
        label_list = self._at_most_one(LabelList)
        scale = self._at_most_one(Scale)
        labels = self._labels_in_use() if label_list is None else label_list.labels
        voting_kind = VOTING_KINDS[voting]
        if voting_kind.has_points:
            self._check_label_points(labels)
        graded = label_list is not None and label_list.are_grades
        if graded and voting_kind.is_exclusive:
            _fail(min(self._by_line(Otherwise)), "OTHERWISE is for classes, and these are grades.")
        if not graded:
            self._refuse_comment(IMPLIED, "GRADES and the labels, from the lowest up")
        return UnmeasuredRules(
            rules=(),
            columns=columns,
            labels=labels,
            baselines=(0.5,) * len(labels),
            voting=voting,
            pass_marks=(0,) * len(labels) if voting_kind.has_points else (),
            graded=graded,
            points_per_logit=POINTS_PER_LOGIT if scale is None else scale.points_per_logit,
        )

    def column(self, name: str) -> Column:
        """Return a column that the rules read, as the text alone describes it."""
        if name in self.declared_columns:
            return self.declared_columns[name]
        use, shown = self.uses.columns[name], name_text(name)
        if "ordered" in use.kinds:
            _fail(
                use.kinds["ordered"],
                f"{shown} is compared with something that is no number, and no date such as "
                "2024-01-31. If that is an ordered answer, add a line with all the answers, "
                f"lowest first, such as: READ {shown} AS ordered {{low, medium, high}}",
            )
        if len(use.kinds) > 1:
            first, second, *_ = use.kinds
            _fail(
                use.kinds[second],
                f"{shown} is {_KIND_IN_WORDS[second]} here, but {_KIND_IN_WORDS[first]} on line "
                f"{use.kinds[first]}. A column has one kind.",
            )
        if not (use.kinds or use.values):
            # It is only tested for gaps, and may hold anything. NA is then no category.
            return TrimmedColumn(name, "category", (), Notation(gaps=tuple(sorted(GAP_WORDS))))
        # `x = 3` is taken for a number, since a cell that is none is then refused, not misread.
        kind: Kind = next(iter(use.kinds)) if use.kinds else "number"
        if kind in ("category", "list"):
            return TrimmedColumn(name, kind)
        return Column(name, kind)

    def _by_line(self, kind: type[StatementType]) -> dict[int, StatementType]:
        """Return the statements of one kind, by the numbers of their lines."""
        return {
            line: statement
            for line, statement in self._statements.items()
            if isinstance(statement, kind)
        }

    def _at_most_one(self, kind: type[StatementType]) -> StatementType | None:
        statements = self._by_line(kind)
        if len(statements) > 1:
            first, second, *_ = statements
            _fail(second, f"Line {first} has already settled this. Keep one of them.")
        return next(iter(statements.values()), None)

    def _declared_columns(self) -> dict[str, Column]:
        declared = {}
        for line, statement in self._by_line(ColumnList).items():
            for column in statement.columns:
                if column.name in declared:
                    _fail(line, f"An earlier line says how to read {name_text(column.name)}.")
                declared[column.name] = column
        return declared

    def _voting(self) -> VotingName:
        """A line that does not suit the voting is refused at the second reading."""
        decision = self._at_most_one(Decision)
        otherwise = self._at_most_one(Otherwise)
        if self.uses.has_points or decision is not None:
            return "weighted"
        if otherwise is not None:
            return "class"
        if self._by_line(FirstDecides):
            return "first"
        self._refuse_comment(VOTING_KINDS["first"].how, "PREDICT FIRST")
        for line, rule in self._by_line(Rule).items():
            if not rule.labels:
                _fail(line, "To give no label, the first rule must decide. Add PREDICT FIRST.")
        return "any"

    def _refuse_comment(self, sentence: str, missing_line: str) -> None:
        """Refuse a text that has one of our exports' comments, but not the line that it explains.

        A comment decides nothing, so the text would be read as another model than it describes.
        """
        for line_number, line in enumerate(self._lines, 1):
            if line.strip() == f"# {sentence}":
                _fail(
                    line_number,
                    f"Only a comment says this. Remove it, or add a line: {missing_line}.",
                )

    def _labels_in_use(self) -> tuple[str, ...]:
        """Return the labels of a text that has no list of them. NEEDS and STARTS set the order."""
        with_points = [statement.label for statement in self._by_line(LabelPoints).values()]
        labels = tuple(dict.fromkeys([*with_points, *self.uses.label_lines]))
        if not labels:
            _fail(len(self._lines), "No rule has given a label. Add one, such as IF x > 3 THEN a.")
        if len(labels) > MAX_LABELS:
            _fail(self.uses.label_lines[labels[-1]], f"There may be at most {MAX_LABELS:,} labels.")
        return labels

    def _check_label_points(self, labels: tuple[str, ...]) -> None:
        """Either each label NEEDS some points, or labels compete and may have STARTS."""
        labels_compete = bool(self._by_line(Decision))
        line_of_label: dict[str, int] = {}
        for line, (label, keyword, _) in self._by_line(LabelPoints).items():
            if label in line_of_label:
                earlier = line_of_label[label]
                _fail(line, f"Line {earlier} has already settled this. Keep one of them.")
            if keyword == "starts" and not labels_compete:
                _fail(line, "STARTS goes with a line such as PREDICT TOP 1. Add one, or use NEEDS.")
            if keyword == "needs" and labels_compete:
                _fail(line, "With PREDICT, labels compete. Remove that line, or use STARTS.")
            line_of_label[label] = line
        for label in labels:
            if label not in line_of_label and not labels_compete:
                _fail(
                    self.uses.label_lines.get(label) or min(self._by_line(LabelList)),
                    f"These rules have points, but no line says how many {name_text(label)} needs. "
                    f"Add one, such as: {name_text(label)} NEEDS 5",
                )


def _fail(line: int, message: str) -> NoReturn:
    raise DataError(f"Line {line}: {message}")
