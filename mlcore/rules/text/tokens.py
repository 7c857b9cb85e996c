"""One typed line as tokens, with a cursor that the parsers move over them."""

import json
import math
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, NoReturn, TypeVar

from mlcore.rules.text.printing import PLAIN_NAME
from mlcore.support.errors import DataError
from mlcore.support.messages import quoted

Item = TypeVar("Item")

# As word processors and SQL write them. Within these, a backslash is only a backslash.
_OTHER_QUOTES = r"[“„”][^“„”\"]*[“”\"]|\u2018[^\u2018\u2019]*\u2019|'[^']*'"
_TOKEN = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?)"
    r"|(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    rf"|(?P<word>{PLAIN_NAME.pattern})"
    rf'|(?P<quoted>"(?:[^"\\]|\\.)*"|{_OTHER_QUOTES})'
    r"|(?P<comment>#.*)"
    r"|(?P<sign><=|>=|!=|<>|==|\S)"
)
_PRINTED_SIGNS = {
    "<=": "≤",
    ">=": "≥",
    "!=": "≠",
    "<>": "≠",
    "==": "=",
    "-": "−",
    "*": "×",
    "/": "÷",
}
# An error shows this many characters on each side of the mistake, so that it fits on one line.
_SHOWN_BEFORE = 50
_SHOWN_AFTER = 25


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


class Token(NamedTuple):
    kind: str
    """The name of a group in `_TOKEN`, or "end" for the one that closes each line."""
    text: str
    start: int
    stop: int

    @property
    def word(self) -> str:
        """The text as the parsers compare it: in lower case, with each sign as it is printed."""
        return _PRINTED_SIGNS.get(self.text, self.text.lower())

    @property
    def is_signed(self) -> bool:
        """Whether it is a number that begins with + or -."""
        return self.kind == "number" and self.text[0] in "+-"


class Tokens:
    """The tokens of a line, and how far they have been read. Its errors begin with `where`."""

    def __init__(self, line: str, where: str = "") -> None:
        self.line = line
        self._where = where
        self._tokens = list(_split(line))
        self.comment = ""
        """The line's comment, from its # on."""
        if self._tokens and self._tokens[-1].kind == "comment":
            self.comment = self._tokens.pop().text.rstrip()
        end = self._tokens[-1].stop + 1 if self._tokens else 0
        self._tokens.append(Token(kind="end", text="", start=end, stop=end + 1))
        self._place = 0

    @property
    def next(self) -> Token:
        return self._tokens[self._place]

    @property
    def previous(self) -> Token:
        """The token that was read last."""
        return self._tokens[self._place - 1]

    @property
    def are_all_read(self) -> bool:
        return self.next.kind == "end"

    def peek(self, distance: int) -> Token:
        """Return the token that is `distance` after the next one, or else the end of the line."""
        return self._tokens[min(self._place + distance, len(self._tokens) - 1)]

    def unread(self) -> Iterator[Token]:
        """Yield the tokens from the next one on, the end included, without reading them."""
        return (self._tokens[place] for place in range(self._place, len(self._tokens)))

    def advance(self) -> Token:
        """Read the next token, whatever it is."""
        self._place += 1
        return self.previous

    def take(self, *words: str) -> str | None:
        """Read the next token if it is one of `words`, and return which."""
        return self.advance().word if self.next.word in words else None

    def take_phrase(self, *words: str) -> bool:
        """Read the next tokens if they are all of `words`, in that order."""
        if any(self.peek(distance).word != word for distance, word in enumerate(words)):
            return False
        self._place += len(words)
        return True

    def expect(self, *words: str, wanted: str) -> str:
        """Read one of `words`, or else fail and say what is `wanted`."""
        return self.take(*words) or self.fail(f"Expected {wanted} here.")

    def expect_end(self, wanted: str = "the end of the line") -> None:
        if not self.are_all_read:
            self.fail(f"Expected {wanted} here.")

    def comma_separated(self, read_item: Callable[[], Item]) -> list[Item]:
        """Read one item or more."""
        items = [read_item()]
        while self.take(","):
            items.append(read_item())
        return items

    def read_number(self) -> float:
        if self.next.kind != "number":
            self.fail("Expected a number here.")
        return self.number_in(self.advance())

    def number_in(self, token: Token) -> float:
        number = float(token.text)
        if math.isinf(number):
            self.fail("This number is too large.", token)
        return number

    def read_text(self) -> str:
        """Read the next token as text, without the quotes that it may have."""
        token = self.advance()
        if token.kind != "quoted":
            return token.text
        if not token.text.startswith('"'):
            return token.text[1:-1]
        try:
            return json.loads(token.text)
        except ValueError:
            self.fail("Inside quotes, write a backslash as \\\\.", token)

    def fail(self, message: str, token: Token | None = None) -> NoReturn:
        """Raise an error that points at a token, by default the next one."""
        token = token or self.next
        start = max(0, token.start - _SHOWN_BEFORE)
        shown = self.line[start : token.stop + _SHOWN_AFTER]
        carets = " " * (token.start - start) + "^" * (token.stop - token.start)
        raise RuleSyntaxError(self._where + message, f"{shown}\n{carets}")


def _split(line: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(line):
        yield Token(kind=str(match.lastgroup), text=match[0], start=match.start(), stop=match.end())
        if match[0] == '"':
            return  # It is never closed, and each later one would search the line to its end too.
