"""Reading one line of a text of rules: a rule, or a statement about the whole model."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, cast, get_args

from mlcore.data.columns import Column, Kind, TrimmedColumn
from mlcore.data.notation import Notation
from mlcore.rules.ruleset import EDITED, MOST_POINTS, Decision, Rule, RuleSet
from mlcore.rules.text.body_parser import BodyParser
from mlcore.rules.text.names import read_distinct_names, read_known_name, read_new_name
from mlcore.rules.text.printing import NO_LABEL
from mlcore.rules.text.tokens import Token, Tokens
from mlcore.support.limits import MAX_FEATURES, MAX_ITEMS, MAX_LABELS, MAX_NAMED_GAPS

_RULE_NUMBER = re.compile(r"[1-9][0-9]{0,7}\.")  # As in `7. IF`. It stays below MOST_NUMBER.
_WHOLE_NUMBER = re.compile(r"[-+]?\d{1,9}")


class LabelPoints(NamedTuple):
    """`a NEEDS 4`, or `a STARTS -30`. The keyword is in lower case."""

    label: str
    keyword: str
    points: int


class Otherwise(NamedTuple):
    """`OTHERWISE a`."""

    label: str


class FirstDecides(NamedTuple):
    """`PREDICT FIRST`."""


class LabelList(NamedTuple):
    """`LABELS a, b`, or `GRADES a, b`."""

    labels: tuple[str, ...]
    are_grades: bool


class ColumnList(NamedTuple):
    """`READ a, b AS number`."""

    columns: tuple[Column, ...]


class Scale(NamedTuple):
    """`SCALE 2.5`."""

    points_per_logit: float


Statement = (
    Rule | Decision | LabelPoints | Otherwise | FirstDecides | LabelList | ColumnList | Scale
)
"""What one line says."""


class LineParser:
    """Reads a line about the columns, the labels and the voting of the model `like`."""

    def __init__(self, tokens: Tokens, like: RuleSet) -> None:
        self._tokens = tokens
        self._like = like
        self._body_parser = BodyParser(tokens, like.columns_by_name)

    def statement(self) -> Statement | None:
        """Read the whole line. A blank one or a comment gives None."""
        tokens = self._tokens
        if tokens.are_all_read:
            return None
        readers: dict[str, Callable[[], Statement]] = {
            "otherwise": self._otherwise,
            "predict": self._decision,
            "labels": self._label_list,
            "grades": self._label_list,
            "read": self._column_list,
            "scale": self._scale,
        }
        reader = readers.get(tokens.next.word)
        may_be_points = tokens.peek(1).word in ("needs", "starts") and tokens.next.word != "if"
        # `scale NEEDS 3` is about a label named scale, and `OTHERWISE starts` about a class.
        if may_be_points and (reader is None or tokens.peek(2).kind == "number"):
            reader = self._label_points
        if reader is None:
            return self.numbered_rule()
        statement = reader()
        tokens.expect_end()
        return statement

    def numbered_rule(self) -> Rule:
        """Read a rule that may have its number before it, as in `7. IF`."""
        tokens = self._tokens
        if not (_RULE_NUMBER.fullmatch(tokens.next.text) and tokens.peek(1).word == "if"):
            return self.rule()
        number = int(tokens.advance().text.removesuffix("."))
        return replace(self.rule(), number=number)

    def rule(self) -> Rule:
        """Read from IF to the end of the line."""
        tokens = self._tokens
        tokens.expect("if", wanted="IF")
        body = self._body_parser.body()
        tokens.expect("then", wanted="AND, OR or THEN")
        votes = self._votes()
        tokens.expect_end("a comma, or the end of the rule")
        return Rule(
            body=body,
            labels=tuple(votes),
            weights=tuple(votes.values()),
            edited=tokens.comment == EDITED,
        )

    def _votes(self) -> dict[str, float]:
        """Read the THEN part. A text holds no probabilities, so a vote without points weighs 1."""
        tokens, voting = self._tokens, self._like.voting_kind
        votes: dict[str, float] = {}
        if voting.allows_labels(0) and self._take_no_label():
            return votes
        while not votes or tokens.take(","):
            label = self._label()
            if not voting.allows_labels(len(votes) + 1):
                tokens.fail("A row has exactly one class, so name only one.", tokens.previous)
            if label in votes:
                tokens.fail("This label is named twice.", tokens.previous)
            if voting.has_points:
                votes[label] = float(self._points())
            elif tokens.next.kind == "number":
                tokens.fail("These rules give labels, not points. Leave the number out.")
            else:
                votes[label] = 1.0
        return votes

    def _take_no_label(self) -> bool:
        words = NO_LABEL.split()
        return self._tokens.peek(len(words)).kind == "end" and self._tokens.take_phrase(*words)

    def _label(self, what: str = "label") -> str:
        return read_known_name(self._tokens, self._like.labels, what)

    def _points(self, most: int = MOST_POINTS) -> float:
        text = self._tokens.next.text
        if not _WHOLE_NUMBER.fullmatch(text) or abs(int(text)) > most:
            self._tokens.fail(f"Expected whole points here, such as +5 or -3, up to {most:,}.")
        return int(self._tokens.advance().text)

    def _decision(self) -> Decision | FirstDecides:
        tokens = self._tokens
        tokens.advance()
        decision: Decision | FirstDecides
        if tokens.take("first"):
            decision = FirstDecides()
        elif tokens.take("gfm"):
            decision = Decision(by="gfm")
        else:
            tokens.expect("top", wanted="TOP and a number, or GFM, or FIRST")
            k = tokens.read_number()
            decision = Decision(by="top", k=int(k) if k.is_integer() else 0)  # 0 is refused below.
        self._check_suits_voting(decision, tokens.previous)
        return decision

    def _otherwise(self) -> Otherwise:
        keyword = self._tokens.advance()
        statement = Otherwise(self._label("class"))
        self._check_suits_voting(statement, keyword)
        return statement

    def _label_points(self) -> LabelPoints:
        label = self._label()
        keyword = self._tokens.advance()
        most = MOST_POINTS if keyword.word == "needs" else self._like.farthest_start
        statement = LabelPoints(label=label, keyword=keyword.word, points=int(self._points(most)))
        self._check_suits_voting(statement, keyword)
        return statement

    def _check_suits_voting(self, statement: Statement, token: Token) -> None:
        """Refuse a line that belongs to another kind of voting."""
        voting, fail = self._like.voting_kind, self._tokens.fail
        match statement:
            case Decision() if fault := statement.fault(voting, len(self._like.labels)):
                fail(f"{fault[0].upper()}{fault[1:]}.", token)
            case FirstDecides() if not voting.is_ordered:
                fail("Among these rules, the first that a row meets does not decide.", token)
            case Otherwise() if not voting.is_exclusive:
                fail("Only a list of rules for classes ends with OTHERWISE.", token)
            case LabelPoints() if not voting.has_points:
                fail("Only weighted voting has points that a label needs or starts from.", token)

    def _label_list(self) -> LabelList:
        keyword = self._tokens.advance()
        labels = read_distinct_names(self._tokens, "label", MAX_LABELS)
        return LabelList(labels=labels, are_grades=keyword.word == "grades")

    def _scale(self) -> Scale:
        tokens = self._tokens
        tokens.advance()
        scale = tokens.read_number()
        least, most = 1 / MOST_POINTS, MOST_POINTS
        if not least <= scale <= most:
            tokens.fail(f"Expected a number from {least:g} to {most:,}.", tokens.previous)
        return Scale(scale)

    def _column_list(self) -> ColumnList:
        tokens = self._tokens
        tokens.advance()
        names = read_distinct_names(tokens, "column", MAX_FEATURES)
        tokens.expect("as", wanted="a comma or AS")
        kinds = get_args(Kind)
        kind = cast(Kind, tokens.expect(*kinds, wanted=f"one of {', '.join(kinds)}"))
        # A list of categories or items may be partial or left out, while an order must be whole.
        is_partial = kind in ("category", "list")
        has_values = kind == "ordered" or (is_partial and tokens.next.word == "{")
        values = self._values_in_braces(MAX_ITEMS) if has_values else ()
        notation = self._notation() if tokens.take("with") else Notation()
        column_type = TrimmedColumn if is_partial else Column
        return ColumnList(tuple(column_type(name, kind, values, notation) for name in names))

    def _notation(self) -> Notation:
        first = self._tokens.next
        fields = dict(self._tokens.comma_separated(self._notation_field))
        try:
            return Notation.from_json(fields)
        except ValueError:
            self._tokens.fail(
                'No column is written so. An example: WITH decimal ",", unit "€".', first
            )

    def _notation_field(self) -> tuple[str, Any]:
        """Read the name of one of `Notation`'s fields, and a value of that field's type."""
        tokens, defaults = self._tokens, Notation._field_defaults
        name = tokens.expect(*defaults, wanted=f"one of {', '.join(defaults)}")
        if isinstance(defaults[name], tuple):
            return name, self._values_in_braces(MAX_NAMED_GAPS)
        if isinstance(defaults[name], str):
            return name, read_new_name(tokens, "value in quotes")
        return name, tokens.expect("true", "false", wanted="true or false") == "true"

    def _values_in_braces(self, most: int) -> tuple[str, ...]:
        self._tokens.expect("{", wanted="values in braces, such as {low, medium, high},")
        values = read_distinct_names(self._tokens, "value", most)
        self._tokens.expect("}", wanted="a comma or }")
        return values
