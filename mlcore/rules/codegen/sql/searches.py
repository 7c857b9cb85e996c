"""SQL that splits a text as `data/words.py` does, and a list as `data/items.py` does."""

import re
import sys
from collections.abc import Iterable
from functools import cache

from mlcore.data.columns import Column
from mlcore.data.items import is_bracketed, split_items
from mlcore.data.words import parted
from mlcore.rules.codegen.sql.dialects.database import Searching
from mlcore.support.normal_forms import normalize

_LAST_BLANK = 0x3000  # The ideographic space.
_BLANKS = "".join(filter(str.isspace, map(chr, range(_LAST_BLANK + 1))))
_UNSEEN = "\u200b\ufeff"  # A space of no width, and a byte order mark.
_JSON_ITEM = r'"(?:[^"\\\t\n\r]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"|0|-?[1-9][0-9]*|null'
_QUOTED_ITEM = r"""'[^'\\]*'|"[^"\\]*["]"""
# As in <java><go>.
_TAGS = r"^(?:<[^<>]+>[{blanks},;]*)+$"
# Any list as Python or R prints it.
_BRACKETED = (
    r"^(?:\[(?:.|\n)*\]|\((?:.|\n)*\)|\{(?:.|\n)*\}"
    r'|c\("(?:(?:.|\n)*")?\)|set\(\)|character\(0\))$'
)


def spaced_words(text: str, patterns: Iterable[str], database: Searching) -> str:
    """The text's words, each between spaces. Only letters that the patterns need change case."""
    letters, alone, _ = _alphabet()
    text = database.composed.format(f"COALESCE({text}, '')")
    for pattern, new in (
        (f"([{_ranges(alone, database)}])", r" \1 "),  # These are each a word.
        (f"[^{_ranges(letters, database)}]+", " "),  # All else only parts words.
    ):
        text = (
            f"regexp_replace(' ' || {text} || ' ',\n"
            f"  {database.string(pattern)},\n  {database.string(new)}, 'g')"
        )
    return database.composed.format(_case_folded(text, patterns, database))


def _case_folded(text: str, patterns: Iterable[str], database: Searching) -> str:
    _, _, all_folds = _alphabet()
    needed = set(normalize("NFD", "".join(patterns)))
    # A term may start in the middle of what a letter folds to, such as at the i of the ligature ﬁ.
    folds = {
        old: new
        for old, new in all_folds.items()
        if any(needed >= set(normalize("NFD", letter)) for letter in new)
    }
    one_to_one = {old: new for old, new in folds.items() if len(new) == 1}
    olds = database.string("".join(one_to_one))
    news = database.string("".join(one_to_one.values()))
    text = f"translate({text}, {olds}, {news})"
    for old in sorted(folds.keys() - one_to_one.keys()):
        text = f"replace({text}, {database.string(old)}, {database.string(folds[old])})"
    return text


def listed_items(cell: str, column: Column, database: Searching) -> str:
    """The cell's items as an array, which may hold ''. A rare spelling stops the query.

    In the SQL, `word` is the tidied cell. The first of the `cases` that suits it says how to split.
    """

    def all_matches(pattern: str) -> str:
        return database.all_matches.format(text="word", pattern=database.string(pattern))

    def is_list_of(item: str) -> str:
        return database.matches("word", rf"^\[ *(?:(?:{item})(?: *, *(?:{item}))*)? *\]$")

    def split(mark: str, first: str = "") -> str:
        """Split at a mark that is not in round brackets. `first` is an alternative to try first."""
        return all_matches(rf"({first}(?:\([^()]*\)|[^{mark}])*)(?:[{mark}]|$)")

    blanks = _ranges(map(ord, _BLANKS), database)
    # A known item is never split, though it may look like a list.
    whole = [item for item in column.categories if is_bracketed(item) or re.search("[;|,\n]", item)]
    unquoted = "substr(item, 2, length(item) - 2)"
    advice = "Store it as an array, or as a; b."
    stop = database.stop(f"rulescope cannot split this list in {column.name}. {advice}", "word")
    cases = {
        f"word IN ({', '.join(map(database.string, ['', *whole]))})": "ARRAY[word]",
        is_list_of(_JSON_ITEM): database.from_json.format("word"),
        is_list_of(_QUOTED_ITEM): database.each.format(
            body=unquoted, items=all_matches(f"({_QUOTED_ITEM})")
        ),
        database.matches("word", _TAGS.format(blanks=blanks)): all_matches("<([^<>]+)>"),
        database.matches("word", _BRACKETED): f"ARRAY[{database.text(stop)}]",
        "strpos(word, ';') > 0": split(";"),
        "strpos(word, '|') > 0": split("|"),
        "strpos(word, ',') > 0": split(",", first=_known_with_commas(whole, database)),
    }
    whens = "".join(f"  WHEN {test}\n    THEN {items}\n" for test, items in cases.items())
    lines = split(r"\n")
    items = database.each.format(
        body=_tidy("item", database), items=f"CASE\n{whens}  ELSE {lines} END"
    )
    word = _tidy(database.text(database.as_json.format(cell)), database)
    return database.bind.format(body=items, value=word)


def _known_with_commas(known: Iterable[str], database: Searching) -> str:
    """Return an alternative, with its |, for the known items that commas would otherwise cut."""
    with_commas = [
        item
        for item in known
        if split_items(item, ",", {item}) == [item] and split_items(item, ",", ()) != [item]
    ]
    if not with_commas:
        return ""
    longest_first = sorted(with_commas, key=len, reverse=True)
    spelt = "|".join(_literally(item, database) for item in longest_first)
    before, after = _padding(database)
    return f"{before}(?:{spelt}){after}|"


def _padding(database: Searching) -> tuple[str, str]:
    """Return patterns for what `tidy` takes off the start of a text, and off its end."""
    blanks = _ranges(map(ord, _BLANKS), database)
    unseen = _ranges(map(ord, _UNSEEN), database)
    return f"[{unseen}]*[{blanks}]*", f"[{blanks}]*[{unseen}]*"


def _tidy(text: str, database: Searching) -> str:
    """Do in SQL what `data/spelling.py`'s `tidy` does."""
    before, after = _padding(database)
    ends = database.string(f"^{before}|{after}$")
    text = database.composed.format(f"COALESCE({text}, '')")
    return f"regexp_replace(replace({text}, chr(160), ' '), {ends}, '', 'g')"


def _literally(text: str, database: Searching) -> str:
    """Return a regular expression that matches just this text."""
    return re.sub("[^a-zA-Z0-9 ,]", lambda match: database.escape.format(ord(match[0])), text)


def _ranges(codes: Iterable[int], database: Searching) -> str:
    """Spell ascending characters for the square brackets of a regular expression."""
    runs: list[list[int]] = []
    for code in codes:
        if runs and code == runs[-1][-1] + 1:
            runs[-1].append(code)
        else:
            runs.append([code])
    spell = database.escape.format
    return "".join(
        spell(run[0]) if len(run) == 1 else f"{spell(run[0])}-{spell(run[-1])}" for run in runs
    )


@cache
def _alphabet() -> tuple[list[int], list[int], dict[str, str]]:
    """The characters of words, those that are a word alone, and what case folding changes.

    They are spelt out because a database has another version of Unicode, or only its locale.
    """
    letters, alone, folds = [], [], {}
    for code in range(sys.maxunicode + 1):
        character = chr(code)
        in_text = parted.__wrapped__(character)  # Its cache would keep all of Unicode.
        if in_text != " ":
            letters.append(code)
            if in_text != character:
                alone.append(code)
            if character.casefold() != character:
                folds[character] = character.casefold()
    return letters, alone, folds
