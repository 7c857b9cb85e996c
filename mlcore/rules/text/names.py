"""Reading the user's own words in a typed line: names, lists of names, and search terms."""

from collections import Counter
from collections.abc import Collection

from mlcore.data.words import pattern
from mlcore.rules.text.printing import KEYWORDS, name_text
from mlcore.rules.text.tokens import Tokens
from mlcore.support.messages import suggestion


def read_known_name(tokens: Tokens, known: Collection[str], what: str) -> str:
    """Read one of the `known` names. Errors call it a `what`, such as "column"."""
    token = tokens.next
    _check_quote_is_closed(tokens)
    is_known_as_typed = token.text in known
    if token.kind != "quoted" and not is_known_as_typed:
        # A name with a space in it was cut short at the space.
        beginning_here = (name for name in known if tokens.line.startswith(name, token.start))
        meant = max(beginning_here, key=len, default="")
        if len(meant) > len(token.text):
            tokens.fail(f"Put this {what} in quotes: {name_text(meant)}.")
    if token.kind in ("sign", "end") or (token.word in KEYWORDS and not is_known_as_typed):
        tokens.fail(f"Expected a {what} here.")
    name = tokens.read_text()
    if name not in known:
        hint = suggestion(name, known, name_text)
        tokens.fail(f"{name_text(name)} is not a {what}. {hint}", token)
    return name


def read_new_name(tokens: Tokens, what: str) -> str:
    """Read a name where none are known to check it against."""
    token = tokens.next
    _check_quote_is_closed(tokens)
    if token.word in KEYWORDS:
        tokens.fail(f'Expected a {what} here. If it is "{token.text}", put it in quotes.')
    if token.kind in ("sign", "end"):
        tokens.fail(f"Expected a {what} here.")
    return tokens.read_text()


def read_distinct_names(tokens: Tokens, what: str, most: int) -> tuple[str, ...]:
    """Read new names with commas between them."""
    first = tokens.next
    names = tokens.comma_separated(lambda: read_new_name(tokens, what))
    if len(names) > most:
        tokens.fail(f"A line may list at most {most:,} {what}s.", first)
    for name, count in Counter(names).items():
        if count > 1:
            tokens.fail(f"The {what} {name_text(name)} is named twice.", first)
    return tuple(names)


def read_search_term(tokens: Tokens) -> str:
    """Read what a text is searched for. Any words will do, even those that training never saw."""
    # Outside quotes, a star is a token. It belongs to the word that it touches.
    term = ""
    if tokens.next.text == "*" and tokens.next.stop == tokens.peek(1).start:
        term = tokens.advance().text
    token = tokens.next
    if token.kind in ("sign", "end") or token.word in KEYWORDS:
        tokens.fail('Expected a word here, or "some words in quotes".')
    term += tokens.read_text()
    if tokens.next.text == "*" and tokens.next.start == token.stop:
        term += tokens.advance().text
    if not pattern(term).strip():
        tokens.fail("There is no word in this. Most punctuation only parts words.", token)
    if _has_misplaced_star(term):
        tokens.fail(
            "A * may only stand for the start of the first word or the end of the last word, "
            "as in cancel* or *phone*.",
            token,
        )
    return term


def _check_quote_is_closed(tokens: Tokens) -> None:
    if tokens.next.text == '"':
        tokens.fail("This quote is never closed.")


def _has_misplaced_star(term: str) -> bool:
    starts_badly = term.startswith("*") and not term[1].isalnum()
    # If the character before the star makes no difference, it is no part of a word.
    ends_badly = term.endswith("*") and pattern(term) == pattern(f"{term[:-2]}*")
    return starts_badly or ends_badly or "*" in term[1:-1]
