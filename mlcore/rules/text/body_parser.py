"""Reading the IF part of a rule, by recursive descent.

disjunction   conjunction [OR conjunction]...
conjunction   factor [AND factor]...
factor        NOT factor | (disjunction) | true | false | formula | range | test
formula       sum > 3
range         1 < x | 1 < x ≤ 2 | 1 < sum ≤ 2
test          x = red | x in {a, b} | x is missing | x contains word | x has item
sum           product [+ product | − product]...
product       operand [× operand | ÷ operand | per operand]...
operand       3 | x | ifmissing(x, 3) | [test] | (sum)
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import cast

import pandas as pd

from mlcore.data.columns import Column, TrimmedColumn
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
)
from mlcore.rules.text.names import read_known_name, read_new_name, read_search_term
from mlcore.rules.text.printing import FILLED, KEYWORDS, name_text
from mlcore.rules.text.tokens import Token, Tokens
from mlcore.support.limits import MAX_DEPTH

SEARCH_WORDS = "contains", "has", "does"
"""A search begins with one of these. They are no keywords, so a column may have one as its name."""
_MIRRORED: dict[str, Operator] = {"<": ">", "≤": "≥", ">": "<", "≥": "≤"}
"""Each inequality, and what it becomes when its two sides change places."""
_ENDS_ARITHMETIC = {*KEYWORDS, *_MIRRORED, "=", "≠"}


class BodyParser:
    """Reads conditions on some columns, which are given by name."""

    def __init__(self, tokens: Tokens, columns: Mapping[str, Column]) -> None:
        self._tokens = tokens
        self._columns = columns
        self._open_levels = 0

    def body(self) -> Expression:
        body = self._disjunction()
        self._check_depth(depth(body))
        return body

    def column(self) -> Column:
        return self._columns[read_known_name(self._tokens, self._columns, "column")]

    def search(self, column: Column) -> Expression:
        """Read what follows the name of a text or a list, as in `has any of {java, go}`."""
        tokens = self._tokens
        verb = FINDING[column.kind]
        wanted = f"{verb}, {verb} any of {{…}} or {OPPOSITE[verb]}"
        if tokens.next.word == "does":
            for word in OPPOSITE[verb].split():
                tokens.expect(word, wanted=wanted)
            return self._sought(column, OPPOSITE[verb])
        tokens.expect(verb, wanted=wanted)
        if tokens.take_phrase("any", "of"):
            return self._set(Or, lambda: self._sought(column, verb))
        if tokens.take_phrase("none", "of"):
            return self._set(And, lambda: self._sought(column, OPPOSITE[verb]))
        return self._sought(column, verb)

    def _disjunction(self) -> Expression:
        terms = [self._conjunction()]
        while self._tokens.take("or"):
            terms.append(self._conjunction())
        return _joined(Or, terms)

    def _conjunction(self) -> Expression:
        terms = [self._factor()]
        while self._tokens.take("and"):
            terms.append(self._factor())
        return _joined(And, terms)

    def _factor(self) -> Expression:
        tokens = self._tokens
        if self._is_formula_next():
            return self._formula()
        if tokens.take("true"):
            return ALWAYS
        if tokens.take("false"):
            return NEVER
        if tokens.take("not"):
            if tokens.next.word == "(":  # `NOT (` is one level, which the bracket counts.
                return Not(self._factor())
            with self._one_level_deeper():
                return Not(self._factor())
        if tokens.take("("):
            with self._one_level_deeper():
                inner = self._disjunction()
            tokens.expect(")", wanted="AND, OR or a closing bracket")
            return inner
        if tokens.next.kind in ("number", "date"):
            return self._range()
        return self._test()

    @contextmanager
    def _one_level_deeper(self) -> Iterator[None]:
        """Refuse a rule that is too deep while it is read, before Python's stack runs out."""
        self._open_levels += 1
        self._check_depth(self._open_levels)
        yield
        self._open_levels -= 1

    def _check_depth(self, n_levels: int) -> None:
        if n_levels > MAX_DEPTH:
            self._tokens.fail(
                f"A rule may be nested at most {MAX_DEPTH} deep. Split it into several."
            )

    def _is_formula_next(self) -> bool:
        """Look ahead for arithmetic that closes its brackets before the next comparison.

        A bracket that is still open there holds conditions, as in `(x + y > 3 OR z > 3)`.
        """
        open_round, open_square, has_arithmetic = 0, 0, False
        for token, following in pairwise(self._tokens.unread()):
            open_square += {"[": 1, "]": -1}.get(token.word, 0)
            if open_square:
                has_arithmetic = True
            elif token.word in _ENDS_ARITHMETIC or _begins_search(token, following):
                break
            open_round += {"(": 1, ")": -1}.get(token.word, 0)
            self._check_depth(open_round)
            has_arithmetic = has_arithmetic or _is_arithmetic(token, following)
        return has_arithmetic and open_round <= 0

    def _formula(self) -> Formula:
        term = self._sum()
        operator = self._take_inequality()
        if operator is None:
            self._tokens.fail("Compare a formula by >, ≥, < or ≤ here.")
        return Formula(term, operator, self._tokens.read_number())

    def _take_inequality(self) -> Operator | None:
        return cast(Operator | None, self._tokens.take(*_MIRRORED))

    def _sum(self) -> Term:
        term = self._product()
        while True:
            if self._tokens.take("−"):
                term = Operation("−", term, self._product())
            # In `x -3`, the sign is part of the number, which is then added.
            elif self._tokens.take("+") or self._tokens.next.is_signed:
                term = Operation("+", term, self._product())
            else:
                return term

    def _product(self) -> Term:
        term = self._operand()
        while sign := self._tokens.take("×", "÷", "per"):
            term = Operation(cast(Sign, sign), term, self._operand())
        return term

    def _operand(self) -> Term:
        tokens = self._tokens
        if tokens.next.kind == "number":
            return tokens.read_number()
        if tokens.take("("):
            with self._one_level_deeper():
                inner = self._sum()
            tokens.expect(")", wanted="+, −, ×, ÷ or a closing bracket")
            return inner
        if tokens.take("["):
            test = self._test()
            if not isinstance(test, Condition):
                tokens.fail("Square brackets hold one comparison.", tokens.previous)
            tokens.expect("]", wanted="]")
            return test
        if tokens.take_phrase(FILLED, "("):
            name = self._numeric_column().name
            tokens.expect(",", wanted="a comma, and the number that fills a gap")
            fill = tokens.read_number()
            tokens.expect(")", wanted="a closing bracket")
            return ColumnValue(name, fill)
        return ColumnValue(self._numeric_column().name)

    def _numeric_column(self) -> Column:
        column = self.column()
        if column.kind != "number":
            self._tokens.fail(
                f"{name_text(column.name)} holds no numbers. Compare it in square brackets, which "
                "gives 1 or 0.",
                self._tokens.previous,
            )
        return column

    def _range(self) -> Expression:
        """Read `1 < x`, or `1 < x ≤ 2`, where x is a column or arithmetic."""
        tokens = self._tokens
        bound = tokens.advance()
        first_operator = self._take_inequality()
        if first_operator is None:
            tokens.fail("Expected a column. Put a name that starts with a digit in quotes.", bound)
        tests: list[Expression]
        if bound.kind == "number" and self._is_formula_next():
            term = self._sum()
            tests = [Formula(term, _MIRRORED[first_operator], tokens.number_in(bound))]
            if second_operator := self._take_inequality():
                tests.append(Formula(term, second_operator, tokens.read_number()))
        else:
            column = self.column()
            tests = [self._comparison_with_bound(column, _MIRRORED[first_operator], bound)]
            if second_operator := self._take_inequality():
                tests.append(self._comparison(column, second_operator))
        return _joined(And, tests)

    def _test(self) -> Expression:
        """Read a column's name, and what is asked of it."""
        tokens = self._tokens
        column = self.column()
        if column.kind == "ordered" and isinstance(column, TrimmedColumn):
            tokens.fail(
                f"The model file does not hold the order of {name_text(column.name)}, since no "
                "rule read it. Add this rule on the Rules page or with Draft, with data in which "
                "that column is ordered.",
                tokens.previous,
            )
        if tokens.take("is"):
            state = tokens.expect("missing", "known", wanted="missing or known")
            return Condition(column.name, "is missing" if state == "missing" else "is known")
        if column.kind in FINDING:
            return self.search(column)
        if tokens.next.word in SEARCH_WORDS:
            tokens.fail(
                "Only text contains words, and only a list has items. Set the kind of "
                f"{name_text(column.name)}, or compare it with =."
            )
        if operator := tokens.take("=", "≠", *_MIRRORED):
            return self._comparison(column, cast(Operator, operator))
        is_negated = tokens.take("not")
        tokens.expect("in", wanted="a comparison such as >, ≤, =, in {…} or is missing")
        if is_negated:
            return self._set(And, lambda: self._comparison(column, "≠"))
        return self._set(Or, lambda: self._comparison(column, "="))

    def _set(self, join: type[And | Or], read_member: Callable[[], Expression]) -> Expression:
        """Read members in braces, each of which is one condition."""
        self._tokens.expect("{", wanted="{")
        members = self._tokens.comma_separated(read_member)
        self._tokens.expect("}", wanted="a comma or }")
        return _joined(join, members)

    def _sought(self, column: Column, operator: Operator) -> Condition:
        """Read one term of a text, or one item of a list."""
        if column.kind == "text":
            return Condition(column.name, operator, read_search_term(self._tokens))
        return Condition(column.name, operator, self._value(column, "listed item"))

    def _comparison(self, column: Column, operator: Operator) -> Condition:
        """Read the value that a column is compared with."""
        self._check_has_order(column, operator)
        value: ComparedValue
        if column.kind == "category":
            value = self._value(column, "category")
        elif column.kind == "ordered":
            value = column.level(self._value(column, "category"))
        else:
            value = self._number_or_date(column, self._tokens.next)
            self._tokens.advance()
        return Condition(column.name, operator, value)

    def _comparison_with_bound(self, column: Column, operator: Operator, bound: Token) -> Condition:
        """Compare a column with a value that stood before it, as in `1 < x`."""
        name = name_text(column.name)
        if column.kind in FINDING:
            self._tokens.fail(f"Ask what {name} {FINDING[column.kind]}.", bound)
        if column.kind == "ordered":
            self._tokens.fail(f"Put {name} before the answer it is compared with.", bound)
        self._check_has_order(column, operator)
        return Condition(column.name, operator, self._number_or_date(column, bound))

    def _check_has_order(self, column: Column, operator: Operator) -> None:
        if column.kind == "category" and operator in _MIRRORED:
            self._tokens.fail(
                f"{name_text(column.name)} holds categories. Compare it with = or ≠.",
                self._tokens.previous,
            )

    def _number_or_date(self, column: Column, token: Token) -> ComparedValue:
        if token.kind != column.kind:
            if column.kind == "date":
                example = "date such as 2024-01-31"
            else:
                example = "number such as 1200.5, with no unit or comma"
            self._tokens.fail(f"Compare {name_text(column.name)} with a {example}.", token)
        if column.kind == "number":
            return self._tokens.number_in(token)
        try:
            return pd.Timestamp(token.text).as_unit("us")
        except ValueError:
            self._tokens.fail("There is no such date.", token)

    def _value(self, column: Column, what: str) -> str:
        """Read a category or an item. A trimmed column cannot say which exist, so any will do."""
        what = f"{what} of {name_text(column.name)}"
        if isinstance(column, TrimmedColumn):
            return read_new_name(self._tokens, what)
        return read_known_name(self._tokens, column.categories, what)


def _begins_search(token: Token, following: Token) -> bool:
    return token.kind in ("word", "quoted") and following.word in SEARCH_WORDS


def _is_arithmetic(token: Token, following: Token) -> bool:
    """Whether two neighbouring tokens can only be part of a formula."""
    if token.word in ("+", "−", "×", "÷") or (token.word, following.word) == (FILLED, "("):
        return True
    # After an opening bracket, `per` is a column's name, and -3 may begin a range.
    return token.word != "(" and (following.word == "per" or following.is_signed)


def _joined(join: type[And | Or], terms: list[Expression]) -> Expression:
    """Join terms, with no AND directly inside an AND, nor an OR inside an OR."""
    flat: list[Expression] = []
    for term in terms:
        # `true` and `false` are joins of no terms, and stay as they were typed.
        if isinstance(term, join) and term.terms:
            flat.extend(term.terms)
        else:
            flat.append(term)
    return flat[0] if len(flat) == 1 else join(tuple(flat))
