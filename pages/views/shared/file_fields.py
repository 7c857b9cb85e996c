"""The lists of encodings, delimiters and quotes, for data to learn from and rows to predict."""

from typing import Any, NamedTuple

from mlcore.data.formats.text import ENCODINGS
from mlcore.data.reading.document import Document


class _Field(NamedTuple):
    title: str
    help: str
    choices: dict[str, str]


# These are never guessed, but they can be chosen.
_UNDETECTED = {
    "cp1250": "Windows-1250 (Central European)",
    "cp1254": "Windows-1254 (Turkish)",
    "cp1257": "Windows-1257 (Baltic)",
    "cp874": "Windows-874 (Thai)",
    "mac-roman": "Mac Roman",
}
_FIELDS = {
    "encoding": _Field(
        "Encoding",
        "Change it if letters look wrong. You can type one that is not listed, such as koi8-r.",
        ENCODINGS | _UNDETECTED,
    ),
    "delimiter": _Field(
        "Delimiter",
        "What stands between a row's cells. You can type one that is not listed.",
        {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"},
    ),
    "quote": _Field(
        "Quote",
        "What stands around a cell that holds the delimiter. With none, quotes are just text.",
        {'"': 'double (")', "'": "single (')", "": "none"},
    ),
}


def suited_to(document: Document) -> list[str]:
    """Return the names of the options that apply to a file."""
    if document.format == "CSV":
        return list(_FIELDS)
    return ["encoding"] if document.is_text else []


def title_of(option: str, value: str) -> str:
    return _FIELDS[option].choices.get(value, value)


def arguments(option: str, given: str | None = None) -> dict[str, Any]:
    """Return the arguments of `st.selectbox` for an option. A `given` value is always listed."""
    title, help_text, choices = _FIELDS[option]
    values = list(choices)
    if given is not None and given not in choices:
        values.append(given)
    return {
        "label": title,
        "options": values,
        "index": None,
        "format_func": lambda value: title_of(option, value),
        "help": help_text,
        "accept_new_options": option != "quote",
    }
