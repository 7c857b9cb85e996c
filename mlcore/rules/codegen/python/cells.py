"""The exported code that reads a row's cells as the model does."""

import inspect
from collections.abc import Sequence

from mlcore.data import categories, items, spelling, words
from mlcore.data.columns import SEARCHED, Column
from mlcore.data.kinds.gaps import GAP_WORDS
from mlcore.support.normal_forms import normalize

NAN_TO_PANDAS = [
    "#N/A", "#NA", "-NaN", "-nan", "<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null",
]  # fmt: skip
"""Words that `pandas.read_csv` turns into NaN by default, although they may be categories."""

_IS_GAP = """
def is_gap(value):
    # NaN, and the gaps of pandas, do not equal themselves.
    return value is None or str(value == value) != "True"
"""

_READERS = {
    "number": '''
def number(value):
    """A duration is its seconds, and true is 1."""
    if is_gap(value) or str(value).strip().lower() in GAP_WORDS:
        return GAP
    if hasattr(value, "total_seconds"):
        return value.total_seconds()
    # By way of text, a 32-bit 0.1 stays 0.1.
    return float({"true": 1, "false": 0}.get(word := str(value).strip().lower(), word))
''',
    "category": '''
def category(*known):
    """pandas reads some words as NaN unless it is told not to. None is always a gap."""
    lost = [word for word in known if word in NAN_TO_PANDAS]

    def read(value):
        if lost and value is not None and is_gap(value):
            raise ValueError(
                f"NaN may be a gap or the category {lost[0]!r}. Read the file with "
                "keep_default_na=False, or give None for a gap."
            )
        if is_gap(value):
            return GAP
        if not isinstance(value, str) or value in known:
            return category_of(value, known)
        return GAP if tidy(value) in ("", "?") else tidy(value)

    return read
''',
    "date": '''
def date(value):
    """Return the seconds since 1970 of a date or its ISO text, in UTC unless it has a zone."""
    if is_gap(value) or str(value).strip().lower() in GAP_WORDS:
        return GAP
    moment = datetime.fromisoformat(str(getattr(value, "start_time", value)).strip())
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
''',
    "text": '''
def text(value):
    """A gap has no words, and a text with no words is a gap."""
    found = "" if is_gap(value) else spaced(category_name(value))
    return found if found.strip() else GAP
''',
    "list": """
def listing(*known):
    def read(value):
        is_listed = isinstance(value, str) or hasattr(value, "__iter__") or not is_gap(value)
        return (is_listed and items_of(value, known)) or GAP

    return read
""",
    "ordered": '''
def ordered(*order):
    """Read an answer as its place in an order. One that has none is a gap."""
    name = category(*order)
    return lambda value: order.index(name(value)) if name(value) in order else GAP
''',
}
_WITH_GAPS = '''
def with_gaps(read, *gaps):
    """Some values mean no answer, however they are spelt."""

    def key(value):
        word = str(value).strip().removesuffix(" 00:00:00").replace("\\u2212", "-")
        try:
            return float(word)
        except ValueError:
            return " ".join(word.replace("_", " ").replace("\\u2019", "'").casefold().split())

    keys = set(map(key, gaps))
    return lambda value: GAP if key(value) in keys else read(value)
'''
_WRITTEN = '''
def written(thousands, decimal):
    """Read text such as 1.234,5 as the training file wrote it."""
    marks = str.maketrans(decimal, ".", thousands)
    return lambda value: number(value.translate(marks) if isinstance(value, str) else value)
'''
_FINDS = """
def finds(value, sought):
    return value is not GAP and sought in value
"""
# The reader's functions that each kind of column needs. Their source is copied into the module.
_COPIED = {
    "category": (
        normalize,
        spelling.tidy,
        categories.category_name,
        categories.spellings,
        categories.category_of,
    ),
    "text": (normalize, categories.category_name, words.parted, words.spaced),
    "list": (
        normalize,
        spelling.tidy,
        spelling.spell,
        items.is_bracketed,
        items.names_in,
        items.bracketed_items,
        items.split_items,
        items.items_of,
    ),
}


def kinds_to_read(columns: Sequence[Column]) -> set[str]:
    """An ordered answer is read as a category first."""
    kinds: set[str] = {column.kind for column in columns}
    if "ordered" in kinds:
        kinds.add("category")
    return kinds


def reader_constants(columns: Sequence[Column]) -> str:
    kinds = kinds_to_read(columns)
    source = ""
    if kinds & {"number", "date"}:
        source += f"GAP_WORDS = {sorted({*GAP_WORDS, '?'})!r}\n"
    if "category" in kinds:
        source += f"NAN_TO_PANDAS = {NAN_TO_PANDAS!r}\n"
    return source


def reader_functions(columns: Sequence[Column]) -> list[str]:
    """Return the source of each function that these columns need, and of no other."""
    kinds = kinds_to_read(columns)
    copied = dict.fromkeys(
        function for kind, functions in _COPIED.items() if kind in kinds for function in functions
    )
    sources = [_IS_GAP, *(f"\n{inspect.getsource(function)}" for function in copied)]
    sources += [source for kind, source in _READERS.items() if kind in kinds]
    if any(column.notation.gaps for column in columns):
        sources.append(_WITH_GAPS)
    if any(map(_has_other_marks, columns)):
        sources.append(_WRITTEN)
    if not kinds.isdisjoint(SEARCHED):
        sources.append(_FINDS)
    return sources


def columns_table(columns: Sequence[Column]) -> str:
    """Return the source of COLUMNS, which has the function that reads each column."""
    entries = "".join(f"    {column.name!r}: {_reader(column)},\n" for column in columns)
    return f"\nCOLUMNS = {{\n{entries}}}\n"


def _reader(column: Column) -> str:
    if gaps := column.notation.gaps:
        return f"with_gaps({_plain_reader(column)}, {_arguments(gaps)})"
    return _plain_reader(column)


def _plain_reader(column: Column) -> str:
    if _has_other_marks(column):
        thousands = column.notation.thousands
        decimal = "." if thousands == "," else ","
        return f"written({thousands!r}, {decimal!r})"
    if column.kind == "list":  # Only an item that could be taken for a list needs to be known.
        known = [item for item in column.categories if items.items_of(item, ()) != {item}]
        return f"listing({_arguments(known)})"
    if column.kind in ("category", "ordered"):
        return f"{column.kind}({_arguments(column.categories)})"
    return column.kind


def _has_other_marks(column: Column) -> bool:
    """Whether its numbers were written with a decimal comma, or with a mark between thousands."""
    notation = column.notation
    return column.kind == "number" and (notation.decimal == "," or bool(notation.thousands))


def _arguments(texts: Sequence[str]) -> str:
    return ", ".join(map(repr, texts))
