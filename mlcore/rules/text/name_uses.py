"""Reading lines with no model at hand: any name will do, and how it is used is noted."""

import re
from dataclasses import dataclass, field

from mlcore.data.columns import Column, Kind
from mlcore.rules.expressions import Condition, Expression, Operator
from mlcore.rules.ruleset import MOST_POINTS, RuleSet
from mlcore.rules.text.body_parser import SEARCH_WORDS, BodyParser
from mlcore.rules.text.line_parser import LineParser, Statement
from mlcore.rules.text.names import read_new_name
from mlcore.rules.text.printing import KEYWORDS, name_text
from mlcore.rules.text.tokens import Token, Tokens

# On this scale, a label may start from any number of points. The second reading knows the real one.
_ANY_MODEL = RuleSet(rules=(), columns=(), labels=(), baselines=(), points_per_logit=MOST_POINTS)
_MAY_FOLLOW_A_NAME = {*KEYWORDS, *SEARCH_WORDS, "per", "starts"}
_CODE = re.compile(r"0\d+")  # Such as 007, which is a category although it looks like a number.


@dataclass
class ColumnUse:
    """What the rules do with a column."""

    line: int
    """The first line that reads it."""
    kinds: dict[Kind, int] = field(default_factory=dict)
    """Each kind that a condition needs it to be, with the first such line."""
    values: dict[str, None] = field(default_factory=dict)
    """The items that it is asked for, and what it is said to equal, as an ordered set."""


@dataclass
class NameUses:
    """What the lines that have been read so far do with their names."""

    columns: dict[str, ColumnUse] = field(default_factory=dict)
    label_lines: dict[str, int] = field(default_factory=dict)
    """The first line that names each label, other than a list of them."""
    has_points: bool = False

    def read_line(self, line: str, line_number: int) -> Statement | None:
        """Note the uses in a line, and return its statement. A rule's body is only a stand-in."""
        tokens = Tokens(line, f"Line {line_number}: ")
        return _NotingLineParser(tokens, self, line_number).statement()


class _NotingLineParser(LineParser):
    def __init__(self, tokens: Tokens, uses: NameUses, line_number: int) -> None:
        super().__init__(tokens, _ANY_MODEL)
        self._body_parser = _NotingBodyParser(tokens, uses, line_number)
        self._uses = uses
        self._line_number = line_number

    def _check_suits_voting(self, statement: Statement, token: Token) -> None:
        """The voting is not known yet, so the second reading checks this."""

    def _label(self, what: str = "label") -> str:
        return self._noted(read_new_name(self._tokens, what))

    def _votes(self) -> dict[str, float]:
        return {} if self._take_no_label() else dict(self._tokens.comma_separated(self._vote))

    def _vote(self) -> tuple[str, float]:
        label = self._noted(_read_name_in_rule(self._tokens, "label"))
        weight = self._points() if self._tokens.next.kind == "number" else 1
        return label, weight

    def _points(self, most: int = MOST_POINTS) -> float:
        self._uses.has_points = True
        return super()._points(most)

    def _noted(self, label: str) -> str:
        self._uses.label_lines.setdefault(label, self._line_number)
        return label


class _NotingBodyParser(BodyParser):
    def __init__(self, tokens: Tokens, uses: NameUses, line_number: int) -> None:
        super().__init__(tokens, columns={})
        self._uses = uses.columns
        self._line_number = line_number

    def column(self) -> Column:
        """Return a column of whatever kind lets the parser go on."""
        name = _read_name_in_rule(self._tokens, "column")
        self._uses.setdefault(name, ColumnUse(line=self._line_number))
        following = [self._tokens.peek(distance).word for distance in range(3)]
        if following[0] == "has" or following == ["does", "not", "have"]:
            return Column(name, "list")
        return Column(name, "text" if following[0] in SEARCH_WORDS else "number")

    def search(self, column: Column) -> Expression:
        self._note_kind(column, column.kind)
        return super().search(column)

    def _numeric_column(self) -> Column:
        column = super()._numeric_column()
        self._note_kind(column, "number")
        return column

    def _value(self, column: Column, what: str) -> str:
        value = _read_name_in_rule(self._tokens, what)
        self._uses[column.name].values[value] = None
        return value

    def _comparison(self, column: Column, operator: Operator) -> Condition:
        value = self._tokens.next
        if operator not in ("=", "≠"):
            _read_name_in_rule(self._tokens, "value")
            return self._comparison_with_bound(column, operator, value)
        self._value(column, "value")
        # `x = 3` says nothing of the kind: it suits a number and a category alike.
        if value.kind == "date":
            self._note_kind(column, "date")
        elif value.kind != "number" or _CODE.fullmatch(value.text):
            self._note_kind(column, "category")
        return Condition(column.name, operator)

    def _comparison_with_bound(self, column: Column, operator: Operator, bound: Token) -> Condition:
        kinds: dict[str, Kind] = {"date": "date", "number": "number"}
        self._note_kind(column, kinds.get(bound.kind, "ordered"))
        return Condition(column.name, operator)

    def _note_kind(self, column: Column, kind: Kind) -> None:
        self._uses[column.name].kinds.setdefault(kind, self._line_number)


def _read_name_in_rule(tokens: Tokens, what: str) -> str:
    """Read any name. A stray word after it is probably the rest of a name that needs quotes."""
    name = read_new_name(tokens, what)
    following = tokens.next
    is_stray = following.kind == "word" and following.word not in _MAY_FOLLOW_A_NAME
    if is_stray and tokens.previous.kind == "word":
        both = name_text(f"{name} {following.text}")
        tokens.fail(f"This word is out of place. If {both} is one {what}, put it in quotes.")
    return name
