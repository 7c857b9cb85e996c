"""Reading rules in the syntax that they are printed in.

    IF 1 < x ≤ 2 AND (colour in {red, "pale blue"} OR NOT (y is missing)) THEN a, b
    IF note contains "cancel*" AND tools has any of {java, go} AND health ≥ fair THEN a
    IF x > 3 THEN a +5, b -2        under weighted voting
    a NEEDS 4                       likewise
    a STARTS -30                    likewise, with a line PREDICT TOP 2 or PREDICT GFM
    IF 1 < x × y ≤ 2 AND x per z > 3 THEN a
    IF 2 × x − ifmissing(y, 1) ÷ (z + [colour = red]) > 3 THEN a
    7. IF x > 3 THEN a              a rule with its number
    IF x > 3 THEN no label          where the first rule decides
    PREDICT FIRST                   likewise
    OTHERWISE a                     where each row gets exactly one class

These lines say what rules alone cannot. They matter only to a text that has no model beside it.

    LABELS a, b, c                  or GRADES, from the lowest up
    READ health AS ordered {poor, fair, good}
    READ price, cost AS number WITH decimal ",", unit "€"
    SCALE 2.5                       the points that multiply a label's odds by e

Keywords take any case, and `<=`, `>=`, `!=`, `<>`, `-`, `*` and `/` may stand for the signs.
"""

import difflib
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, NoReturn, TypeVar, cast, get_args

import pandas as pd
from scipy.special import expit

from mlcore.data.columns import Column, Kind, TrimmedColumn
from mlcore.data.notation import Notation
from mlcore.data.words import pattern
from mlcore.rules.expressions import (
    ALWAYS,
    FINDING,
    NEVER,
    OPPOSITE,
    And,
    ColumnValue,
    ComparedValue,
    Condition,
    Expression,
    Formula,
    Not,
    Operation,
    Operator,
    Or,
    Sign,
    Term,
    depth,
    readings,
)
from mlcore.rules.ruleset import EDITED, MOST_POINTS, Decision, Rule, RuleSet
from mlcore.rules.text.printing import FILLED, HOW_MANY, KEYWORDS, NO_LABEL, PLAIN_NAME, name_text
from mlcore.support.errors import DataError
from mlcore.support.limits import MAX_DEPTH, MAX_FEATURES, MAX_ITEMS, MAX_LABELS
from mlcore.support.messages import quoted

__all__ = ["parse_rules"]

Item = TypeVar("Item")

# As word processors and SQL write them. Within these, a backslash is only a backslash.
_OTHER_QUOTES = r"[“„”][^“„”\"]*[“”\"]|\u2018[^\u2018\u2019]*\u2019|'[^']*'"
_TOKEN = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?)"
    r"|(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    rf'|(?P<word>{PLAIN_NAME.pattern})|(?P<quoted>"(?:[^"\\]|\\.)*"|{_OTHER_QUOTES})'
    r"|(?P<comment>#.*)|(?P<sign><=|>=|!=|<>|==|\S)"
)
_RULE_NUMBER = re.compile(r"[1-9][0-9]{0,7}\.")  # As in `7. IF`. It stays below MOST_NUMBER.
_SPELLINGS = {"<=": "≤", ">=": "≥", "!=": "≠", "<>": "≠", "==": "=", "-": "−", "*": "×", "/": "÷"}
_MIRRORED: dict[str, Operator] = {"<": ">", "≤": "≥", ">": "<", "≥": "≤"}


class RuleSyntaxError(DataError):
    """A mistake in a typed rule. `excerpt` shows it, with a line of carets beneath."""

    def __init__(self, message: str, excerpt: str) -> None:
        super().__init__(message)
        self.excerpt = excerpt

    @property
    def place(self) -> str:
        """The text from the mistake on, for a message that has no room for carets."""
        shown, _, carets = self.excerpt.rpartition("\n")
        rest = shown[carets.index("^") :].strip()
        return quoted(rest) if rest else "the end of the line"


class LabelPoints(NamedTuple):
    """`a NEEDS 4`, or `a STARTS -30`."""

    label: str
    word: str
    points: int


class Otherwise(NamedTuple):
    label: str


class FirstDecides(NamedTuple):
    """`PREDICT FIRST`."""


class LabelList(NamedTuple):
    labels: tuple[str, ...]
    are_grades: bool


class ColumnList(NamedTuple):
    """`READ a, b AS number`."""

    columns: tuple[Column, ...]


class Scale(NamedTuple):
    points_per_logit: float


Statement = (
    Rule | Decision | LabelPoints | Otherwise | FirstDecides | LabelList | ColumnList | Scale
)
"""What one line says."""


def parse_rule(text: str, like: RuleSet) -> Rule:
    """Read one rule about the columns and labels of `like`.

    Text does not hold the probabilities of an `any` rule, so they are 1 until they are estimated.
    """
    return LineParser(re.sub(r"[\r\n\t]", " ", text), like, "").rule()


def parse_rule_lines(text: str, like: RuleSet) -> list[Rule]:
    """Read a rule from each line that is neither blank nor a comment. There must be one."""
    lines = text.split("\n")
    parsers = (
        LineParser(line, like, f"Line {number}: " if len(lines) > 1 else "")
        for number, line in enumerate(lines, 1)
    )
    if rules := [parser.rule() for parser in parsers if not parser.is_empty()]:
        return rules
    raise DataError("Type a rule, as in: IF age > 40 THEN label.")


def parse_rules(text: str, like: RuleSet) -> RuleSet:
    """Read a rule a line, as a model like `like`. A rule that `like` has keeps all its details."""
    known = {like.rule_text(rule): rule for rule in like}
    rules, marks = [], dict(zip(like.labels, like.pass_marks, strict=False))
    starts, decision = dict(zip(like.labels, like.starts, strict=True)), None
    columns = {column.name: column for column in like.columns}
    lines: dict[int, int] = {}  # The line of each rule number.
    for number, line in enumerate(text.split("\n"), 1):
        match LineParser(line, like, f"Line {number}: ", columns).statement():
            case Rule() as rule:
                if rule.number and (first := lines.setdefault(rule.number, number)) != number:
                    raise DataError(f"Line {number}: Line {first} is rule {rule.number} already.")
                detailed = known.get(like.rule_text(rule), rule)
                rules.append(replace(detailed, number=rule.number) if rule.number else detailed)
            case Otherwise(label):
                like = _with_last_class(like, label)
                starts = dict(zip(like.labels, like.starts, strict=True))
            case LabelPoints(label, "needs", points):
                marks[label] = points
                decision = decision or Decision()
            case LabelPoints(label, "starts", points):
                starts[label] = points
            case Decision() as chosen:
                decision = chosen
    baselines = tuple(
        baseline if new == old else float(expit(new / like.points_per_logit))
        for baseline, old, new in zip(like.baselines, like.starts, starts.values(), strict=True)
    )
    unchanged = replace(like, rules=tuple(rules), columns=with_named_values(like.columns, rules))
    read = replace(
        unchanged,
        baselines=baselines,
        pass_marks=tuple(marks.values()),
        decision=decision or like.decision,
    )
    return unchanged if read.decision_lines == like.decision_lines else read


def with_named_values(columns: tuple[Column, ...], rules: Sequence[Rule]) -> tuple[Column, ...]:
    """Add the values that rules name to trimmed columns, so that 7 still matches `zip = "007"`."""
    named: dict[str, list[str]] = {}
    for reading in (found for rule in rules for found in readings(rule.body)):
        if isinstance(reading, Condition) and isinstance(reading.value, str):
            named.setdefault(reading.column, []).append(reading.value)
    found = list(columns)
    for place, column in enumerate(columns):
        if isinstance(column, TrimmedColumn) and column.name in named:
            values = dict.fromkeys([*column.categories, *named[column.name]])
            found[place] = column._replace(categories=tuple(values))
    return tuple(found)


def _with_last_class(rules: RuleSet, label: str) -> RuleSet:
    """The highest baseline names the class of a row that meets no rule."""
    if label == rules.otherwise:
        return rules
    own = dict(zip(rules.labels, rules.baselines, strict=True)) | {label: 2.0}
    return replace(rules, baselines=tuple(share / sum(own.values()) for share in own.values()))


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    stop: int

    @property
    def word(self) -> str:
        return _SPELLINGS.get(self.text, self.text.lower())

    @property
    def is_signed(self) -> bool:
        return self.kind == "number" and self.text[0] in "+-"


def _tokens_of(line: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(line):
        yield Token(str(match.lastgroup), match[0], *match.span())
        if match[0] == '"':
            return  # It is never closed, and each later one would search the line to its end too.


class LineParser:
    """Reads one line about the columns and labels of `like`. Its errors begin with `where`."""

    def __init__(
        self, line: str, like: RuleSet, where: str, columns: Mapping[str, Column] | None = None
    ) -> None:
        """`columns` are those of `like` by name, which the lines of a long text can share."""
        self._line, self._like, self._where = line, like, where
        self._columns = columns or {column.name: column for column in like.columns}
        tokens = list(_tokens_of(line))
        self._edited = bool(tokens) and tokens[-1].text.rstrip() == EDITED
        self._tokens = [token for token in tokens if token.kind != "comment"]
        is_numbered = len(self._tokens) > 1 and self._tokens[1].word == "if"
        is_numbered = is_numbered and bool(_RULE_NUMBER.fullmatch(self._tokens[0].text))
        self._rule_number = int(self._tokens.pop(0).text[:-1]) if is_numbered else 0
        end = self._tokens[-1].stop + 1 if self._tokens else 0
        self._tokens.append(Token("end", "", end, end + 1))
        self._at = self._depth = 0

    def is_empty(self) -> bool:
        return len(self._tokens) == 1

    def has_word(self, place: int, *words: str) -> bool:
        return not self.is_empty() and self._tokens[place].word in words

    def statement(self) -> Statement | None:
        """Read the whole line. A blank one or a comment says nothing."""
        if self.is_empty():
            return None
        # A label may be named as a statement begins, and a class or a column may be named starts.
        has_points = self.has_word(1, "needs", "starts") and not self.has_word(0, "if")
        readers: dict[str, Callable[[], Statement]] = {
            "otherwise": self._otherwise,
            "predict": self._decision,
            "labels": self._label_list,
            "grades": self._label_list,
            "read": self._column_list,
            "scale": self._scale,
        }
        if self._next.word in readers and not (has_points and self._tokens[2].kind == "number"):
            statement = readers[self._next.word]()
        elif has_points:
            statement = self._label_points()
        else:
            return self.rule()
        self._expect("", "the end of the line")
        return statement

    def rule(self) -> Rule:
        self._expect("if", "IF")
        body = self._disjunction()
        self._check_depth(depth(body))
        self._expect("then", "AND, OR or THEN")
        votes = self._votes()
        self._expect("", "a comma, or the end of the rule")
        labels, weights = tuple(votes), tuple(votes.values())
        return Rule(body, labels, weights, edited=self._edited, number=self._rule_number)

    def _votes(self) -> dict[str, float]:
        voting = self._like.voting_kind
        votes: dict[str, float] = {}
        if voting.fits(0) and self._take_no_label():
            return votes
        while not votes or self._take(","):
            label = self._label()
            if not voting.fits(len(votes) + 1):
                self._fail(
                    "A row has exactly one class, so name only one.", self._tokens[self._at - 1]
                )
            if label in votes:
                self._fail("This label is named twice.", self._tokens[self._at - 1])
            if not voting.has_points and self._next.kind == "number":
                self._fail("These rules give labels, not points. Leave the number out.")
            votes[label] = float(self._points() if voting.has_points else 1)
        return votes

    def _take_no_label(self) -> bool:
        is_there = " ".join(token.word for token in self._tokens[self._at : -1]) == NO_LABEL
        if is_there:
            self._at = len(self._tokens) - 1
        return is_there

    def _decision(self) -> Decision | FirstDecides:
        self._take("predict")
        decision: Decision | FirstDecides
        if self._take("first"):
            decision = FirstDecides()
        elif self._take("gfm"):
            decision = Decision("gfm")
        else:
            self._expect("top", "TOP and a number, or GFM, or FIRST")
            k = self._number()
            decision = Decision("top", k=int(k) if k.is_integer() else 0)
        self._check_fits(decision, self._tokens[self._at - 1])
        return decision

    def _otherwise(self) -> Otherwise:
        keyword = self._next
        self._take("otherwise")
        statement = Otherwise(self._label("class"))
        self._check_fits(statement, keyword)
        return statement

    def _label_points(self) -> LabelPoints:
        label, keyword = self._label(), self._next
        self._take("needs", "starts")
        most = MOST_POINTS if keyword.word == "needs" else self._like.farthest_start
        statement = LabelPoints(label, keyword.word, int(self._points(most)))
        self._check_fits(statement, keyword)
        return statement

    def _check_fits(self, statement: Statement, token: Token) -> None:
        """Refuse a line that belongs to another kind of voting."""
        voting = self._like.voting_kind
        match statement:
            case Decision() if fault := statement.fault(self._like):
                self._fail(f"{fault[0].upper()}{fault[1:]}.", token)
            case FirstDecides() if not voting.is_ordered:
                self._fail("Among these rules, the first that a row meets does not decide.", token)
            case Otherwise() if not voting.is_exclusive:
                self._fail("Only a list of rules for classes ends with OTHERWISE.", token)
            case LabelPoints() if not voting.has_points:
                message = "Only weighted voting has points that a label needs or starts from."
                self._fail(message, token)

    def _label_list(self) -> LabelList:
        are_grades = self._take("labels", "grades") == "grades"
        return LabelList(self._distinct("label", MAX_LABELS), are_grades)

    def _scale(self) -> Scale:
        self._take("scale")
        token, scale = self._next, self._number()
        if not 1 / MOST_POINTS <= scale <= MOST_POINTS:
            self._fail(f"Expected a number from {1 / MOST_POINTS:g} to {MOST_POINTS:,}.", token)
        return Scale(scale)

    def _column_list(self) -> ColumnList:
        self._take("read")
        names = self._distinct("column", MAX_FEATURES)
        self._expect("as", "a comma or AS")
        kinds = get_args(Kind)
        kind = self._take(*kinds) or self._fail(f"Expected one of {', '.join(kinds)} here.")
        has_values = kind == "ordered" or (kind in ("category", "list") and self._next.word == "{")
        values = self._braced_names() if has_values else ()
        notation = self._notation() if self._take("with") else Notation()
        # A list of categories or items need not be whole, while an order must be.
        column = TrimmedColumn if kind in ("category", "list") else Column
        return ColumnList(tuple(column(name, cast(Kind, kind), values, notation) for name in names))

    def _notation(self) -> Notation:
        start = self._next
        entry = dict(self._several(self._part_of_notation))
        try:
            return Notation.from_json(entry)
        except ValueError:
            self._fail('No column is written so. An example: WITH decimal ",", unit "€".', start)

    def _part_of_notation(self) -> tuple[str, Any]:
        parts = Notation._field_defaults
        name = self._take(*parts) or self._fail(f"Expected one of {', '.join(parts)} here.")
        if isinstance(parts[name], tuple):
            return name, self._braced_names()
        if isinstance(parts[name], str):
            return name, self._new_name("value in quotes")
        truth = self._take("true", "false") or self._fail("Expected true or false here.")
        return name, truth == "true"

    def _braced_names(self) -> tuple[str, ...]:
        self._expect("{", "values in braces, such as {low, medium, high},")
        names = self._distinct("value", MAX_ITEMS)
        self._expect("}", "a comma or }")
        return names

    def _distinct(self, what: str, most: int) -> tuple[str, ...]:
        start, names = self._next, self._several(lambda: self._new_name(what))
        if len(names) > most:
            self._fail(f"A line may list at most {most:,} {what}s.", start)
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            self._fail(f"The {what} {name_text(twice[0])} is named twice.", start)
        return tuple(names)

    def _several(self, read: Callable[[], Item]) -> list[Item]:
        items = [read()]
        while self._take(","):
            items.append(read())
        return items

    @property
    def _next(self) -> Token:
        return self._tokens[self._at]

    def _take(self, *texts: str) -> str | None:
        text = self._next.word
        if text not in texts:
            return None
        self._at += 1
        return text

    def _expect(self, text: str, wanted: str) -> None:
        if self._take(text) is None:
            self._fail(f"Expected {wanted} here.")

    def _fail(self, message: str, token: Token | None = None) -> NoReturn:
        token = token or self._next
        start = max(0, token.start - 50)
        shown, indent = self._line[start : token.stop + 25], " " * (token.start - start)
        excerpt = f"{shown}\n{indent}{'^' * (token.stop - token.start)}"
        raise RuleSyntaxError(self._where + message, excerpt)

    def _disjunction(self) -> Expression:
        return self._series(Or, "or", lambda: self._series(And, "and", self._factor))

    def _series(
        self, join: type[And | Or], word: str, term: Callable[[], Expression]
    ) -> Expression:
        terms = [term()]
        while self._take(word):
            terms.append(term())
        return _joined(join, terms)

    def _factor(self) -> Expression:
        if self._starts_formula():
            return self._formula()
        opening = self._take("not", "(", "true", "false")
        if opening in ("true", "false"):
            return ALWAYS if opening == "true" else NEVER
        if opening is None:
            return self._range() if self._next.kind in ("number", "date") else self._test()
        # In `NOT (`, the bracket is the level.
        deeper = opening == "(" or self._next.word != "("
        self._depth += deeper
        self._check_depth(self._depth)
        inner = Not(self._factor()) if opening == "not" else self._disjunction()
        if opening == "(":
            self._expect(")", "AND, OR or a closing bracket")
        self._depth -= deeper
        return inner

    def _check_depth(self, n_levels: int) -> None:
        if n_levels > MAX_DEPTH:
            self._fail(f"A rule may be nested at most {MAX_DEPTH} deep. Split it into several.")

    def _starts_formula(self) -> bool:
        """Say whether arithmetic comes before the next comparison, with its brackets closed."""
        brackets, squares, is_arithmetic = 0, 0, False
        ahead = map(self._tokens.__getitem__, range(self._at, len(self._tokens)))
        for token, after in pairwise(ahead):
            squares += (token.word == "[") - (token.word == "]")
            if squares:
                is_arithmetic = True
            elif token.word in (*KEYWORDS, *_MIRRORED, "=", "≠") or self._is_searched(token, after):
                break
            brackets += (token.word == "(") - (token.word == ")")
            self._check_depth(brackets)
            is_arithmetic |= token.word in ("+", "−", "×", "÷")
            is_arithmetic |= after.word == "per" and token.word != "("
            is_arithmetic |= (token.word, after.word) == (FILLED, "(")
            is_arithmetic |= after.is_signed and token.word != "("
        return is_arithmetic and brackets <= 0

    def _is_searched(self, token: Token, after: Token) -> bool:
        """These words are no keywords, so that columns may have them as names."""
        return token.kind in ("word", "quoted") and after.word in ("contains", "has", "does")

    def _formula(self) -> Formula:
        term = self._arithmetic("+", "−")
        sign = self._take(*_MIRRORED) or self._fail("Compare a formula by >, ≥, < or ≤ here.")
        return Formula(term, cast(Operator, sign), self._number())

    def _arithmetic(self, *signs: str) -> Term:
        """Read a sum or a product."""
        is_sum = "+" in signs
        part = partial(self._arithmetic, "×", "÷", "per") if is_sum else self._operand
        term = part()
        # In `x -3`, the sign is part of the number.
        while sign := self._take(*signs) or ("+" if is_sum and self._next.is_signed else None):
            term = Operation(cast(Sign, sign), term, part())
        return term

    def _operand(self) -> Term:
        if self._next.kind == "number":
            return self._number()
        if self._take("("):
            self._depth += 1
            self._check_depth(self._depth)
            inner = self._arithmetic("+", "−")
            self._expect(")", "+, −, ×, ÷ or a closing bracket")
            self._depth -= 1
            return inner
        if self._take("["):
            if not isinstance(test := self._test(), Condition):
                self._fail("Square brackets hold one comparison.", self._tokens[self._at - 1])
            self._expect("]", "]")
            return test
        is_filled = self._next.word == FILLED and self._tokens[self._at + 1].word == "("
        self._at += 2 * is_filled
        column, fill = self._column(), None
        if column.kind != "number":
            advice = "Compare it in square brackets, which gives 1 or 0."
            token = self._tokens[self._at - 1]
            self._fail(f"{name_text(column.name)} holds no numbers. {advice}", token)
        if is_filled:
            self._expect(",", "a comma, and the number that fills a gap")
            fill = self._number()
            self._expect(")", "a closing bracket")
        return ColumnValue(column.name, fill)

    def _number(self) -> float:
        if self._next.kind != "number":
            self._fail("Expected a number here.")
        self._at += 1
        return self._finite(self._tokens[self._at - 1])

    def _range(self) -> Expression:
        """Read `1 < x`, or `1 < x ≤ 2`, where x is a column or arithmetic."""
        bound = self._next
        self._at += 1
        if (sign := self._take(*_MIRRORED)) is None:
            self._fail("Expected a column. Put a name that starts with a digit in quotes.", bound)
        terms: list[Expression]
        if bound.kind == "number" and self._starts_formula():
            term = self._arithmetic("+", "−")
            terms = [Formula(term, _MIRRORED[sign], self._finite(bound))]
            if sign := self._take(*_MIRRORED):
                terms.append(Formula(term, cast(Operator, sign), self._number()))
            return _joined(And, terms)
        column = self._column()
        terms = [self._compare(column, _MIRRORED[sign], bound)]
        if sign := self._take(*_MIRRORED):
            terms.append(self._compare(column, sign))
        return _joined(And, terms)

    def _test(self) -> Expression:
        column = self._column()
        if column.kind == "ordered" and isinstance(column, TrimmedColumn):
            self._fail(
                f"The model file does not hold the order of {name_text(column.name)}, since no "
                "rule read it. Add this rule on the Rules page or with Draft, with data in which "
                "that column is ordered.",
                self._tokens[self._at - 1],
            )
        if self._take("is"):
            state = self._take("missing", "known") or self._fail("Expected missing or known here.")
            return Condition(column.name, "is missing" if state == "missing" else "is known")
        if column.kind in FINDING:
            return self._search(column)
        if self._next.word in ("contains", "has", "does"):
            kinds = "Only text contains words, and only a list has items"
            self._fail(f"{kinds}. Set the kind of {name_text(column.name)}, or compare it with =.")
        if sign := self._take("=", "≠", *_MIRRORED):
            return self._compare(column, sign)
        negated = self._take("not")
        self._expect("in", "a comparison such as >, ≤, =, in {…} or is missing")
        return self._set(
            And if negated else Or, lambda: self._compare(column, "≠" if negated else "=")
        )

    def _set(self, join: type[And | Or], member: Callable[[], Expression]) -> Expression:
        self._expect("{", "{")
        terms = self._several(member)
        self._expect("}", "a comma or }")
        return _joined(join, terms)

    def _search(self, column: Column) -> Expression:
        verb = FINDING[column.kind]
        wanted = f"{verb}, {verb} any of {{…}} or {OPPOSITE[verb]}"
        if is_negated := bool(self._take("does")):
            self._expect("not", wanted)
        self._expect(OPPOSITE[verb].split()[-1] if is_negated else verb, wanted)

        def member() -> Condition:
            sought = self._term() if column.kind == "text" else self._value(column, "listed item")
            return Condition(column.name, OPPOSITE[verb] if is_negated else verb, sought)

        if is_negated or self._next.word not in HOW_MANY or not self.has_word(self._at + 1, "of"):
            return member()
        is_negated = self._take(*HOW_MANY) == "none"
        self._take("of")
        return self._set(And if is_negated else Or, member)

    def _term(self) -> str:
        """Any words will do, even those that training never saw."""
        first_star = ""
        if self._next.text == "*" and self._tokens[self._at + 1].start == self._next.stop:
            first_star, self._at = "*", self._at + 1
        token = self._next
        if token.kind in ("sign", "end") or token.word in KEYWORDS:
            self._fail('Expected a word here, or "some words in quotes".')
        term = first_star + self._unquoted(token)
        self._at += 1
        if self._next.text == "*" and self._next.start == token.stop:
            term, self._at = f"{term}*", self._at + 1
        if not pattern(term).strip():
            self._fail("There is no word in this. Most punctuation only parts words.", token)
        starts_badly = term.startswith("*") and not term[1].isalnum()
        ends_badly = term.endswith("*") and pattern(term) == pattern(f"{term[:-2]}*")
        if starts_badly or ends_badly or "*" in term[1:-1]:
            self._fail(
                "A * may only stand for the start of the first word or the end of the last word, "
                "as in cancel* or *phone*.",
                token,
            )
        return term

    def _unquoted(self, token: Token) -> str:
        if token.kind != "quoted":
            return token.text
        try:
            return json.loads(token.text) if token.text.startswith('"') else token.text[1:-1]
        except ValueError:
            self._fail("Inside quotes, write a backslash as \\\\.")

    def _compare(self, column: Column, sign: str, token: Token | None = None) -> Condition:
        value: ComparedValue
        if column.kind in FINDING:
            self._fail(f"Ask what {name_text(column.name)} {FINDING[column.kind]}.", token)
        if column.kind == "category" and sign in _MIRRORED:
            message = f"{name_text(column.name)} holds categories. Compare it with = or ≠."
            self._fail(message, self._tokens[self._at - 1])
        if column.kind == "ordered" and token:
            self._fail(
                f"Put {name_text(column.name)} before the answer it is compared with.", token
            )
        if column.kind in ("category", "ordered"):
            value = self._value(column, "category")
            value = column.level(value) if column.kind == "ordered" else value
        else:
            value = self._quantity(column, token or self._next)
            self._at += token is None
        return Condition(column.name, cast(Operator, sign), value)

    def _quantity(self, column: Column, token: Token) -> ComparedValue:
        if token.kind != column.kind:
            number = "number such as 1200.5, with no unit or comma"
            example = "date such as 2024-01-31" if column.kind == "date" else number
            self._fail(f"Compare {name_text(column.name)} with a {example}.", token)
        try:
            if column.kind == "date":
                return pd.Timestamp(token.text).as_unit("us")
        except ValueError:
            self._fail("There is no such date.", token)
        return self._finite(token)

    def _finite(self, token: Token) -> float:
        if math.isinf(float(token.text)):
            self._fail("This number is too large.", token)
        return float(token.text)

    def _points(self, most: int = MOST_POINTS) -> float:
        text = self._next.text
        if not re.fullmatch(r"[-+]?\d{1,9}", text) or abs(int(text)) > most:
            self._fail(f"Expected whole points here, such as +5 or -3, up to {most:,}.")
        self._at += 1
        return int(text)

    def _column(self) -> Column:
        return self._columns[self._name(self._columns, "column")]

    def _label(self, what: str = "label") -> str:
        return self._name(self._like.labels, what)

    def _value(self, column: Column, what: str) -> str:
        """Read a category or an item. A trimmed column cannot say which exist, so any will do."""
        what = f"{what} of {name_text(column.name)}"
        if isinstance(column, TrimmedColumn):
            return self._new_name(what)
        return self._name(column.categories, what)

    def _new_name(self, what: str) -> str:
        """Read a name where none are known to check it against."""
        token = self._next
        if token.text == '"':
            self._fail("This quote is never closed.")
        if token.word in KEYWORDS:
            self._fail(f'Expected a {what} here. If it is "{token.text}", put it in quotes.')
        if token.kind in ("sign", "end"):
            self._fail(f"Expected a {what} here.")
        name = self._unquoted(token)
        self._at += 1
        return name

    def _name(self, names: Collection[str], what: str) -> str:
        kind, name = self._next.kind, self._next.text
        if name == '"':
            self._fail("This quote is never closed.")
        if kind != "quoted" and name not in names:
            typed = (n for n in names if self._line.startswith(n, self._next.start))
            if len(meant := max(typed, key=len, default="")) > len(name):
                self._fail(f"Put this {what} in quotes: {name_text(meant)}.")
        if kind in ("sign", "end") or (name.lower() in KEYWORDS and name not in names):
            self._fail(f"Expected a {what} here.")
        name = self._unquoted(self._next)
        if name not in names:
            self._fail(f"{name_text(name)} is not a {what}.{suggestion(name, names)}")
        self._at += 1
        return name


def _joined(join: type[And | Or], terms: list[Expression]) -> Expression:
    flat = [part for t in terms for part in (t.terms if isinstance(t, join) and t.terms else [t])]
    return flat[0] if len(flat) == 1 else join(tuple(flat))


def suggestion(typed: str, names: Collection[str]) -> str:
    folded = {name.casefold(): name for name in names}
    nearest = difflib.get_close_matches(typed.casefold(), folded, n=1, cutoff=0)
    return f" Did you mean {name_text(folded[nearest[0]])}?" if nearest else ""
