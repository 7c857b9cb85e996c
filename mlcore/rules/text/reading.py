"""A text file of rules, as a model.

It is read twice: `survey.py` finds the columns, the labels and the voting, and then
`rules/parsing.py` reads the rules about those, as it reads any typed rule.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager

from mlcore.data.columns import Column
from mlcore.data.formats.files import File
from mlcore.data.formats.text import TextFile
from mlcore.data.notices import is_routine
from mlcore.data.reading.match_model import spelling_key
from mlcore.rules.parsing import RuleSyntaxError, parse_rules
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import name_text
from mlcore.rules.text.survey import TextSurvey
from mlcore.support.errors import DataError
from mlcore.support.limits import MAX_TYPED_BYTES, MAX_TYPED_LINES
from mlcore.support.messages import like_name, suggestion

# A file with no such line is taken for something else, and not for rules with a mistake on line 1.
_LINE_OF_RULES = re.compile(
    r"^[^a-z#\n]*(?:if|otherwise|labels|grades)[ \t(]| (?:needs|starts) -?\d+\s*$",
    re.IGNORECASE | re.MULTILINE,
)
# The likeness of a word of six letters or more to itself with one left out. Codes such as type_10
# and type_11 are as alike, so values with digits are not compared.
_MISSPELT_LIKENESS = 0.9


class TextOfRules:
    """The content of a text file of rules, which errors call `name`.

    One that holds no rules, or has a mistake, raises `DataError`.
    """

    def __init__(self, content: bytes, name: str) -> None:
        self.name = name
        if len(content) > MAX_TYPED_BYTES:
            raise DataError(
                f"{name} is not a model.json, and is over the limit of {MAX_TYPED_BYTES >> 20} MiB "
                "for a text file of rules."
            )
        try:
            file = TextFile(File(name, content))
            self._text = "".join(file.lines())
        except DataError as error:
            raise _no_model(name, "it is not text") from error
        if not _LINE_OF_RULES.search(self._text):
            why = "no line begins with IF" if self._text.strip() else "it is empty"
            raise _no_model(name, why)
        lines = self._text.removesuffix("\n").split("\n")
        if len(lines) > MAX_TYPED_LINES:
            raise DataError(
                f"{name} has {len(lines):,} lines, but a text file of rules may have at most "
                f"{MAX_TYPED_LINES:,}."
            )
        self.notices = [
            notice.replace("set the encoding", "save it as UTF-8")
            for notice in file.notices()
            if not is_routine(notice)
        ]
        """Of a guessed encoding or a damaged character, by which a name may have been misread."""
        with self._naming_the_file():
            self._survey = TextSurvey(lines)

    def line_of_column(self, name: str) -> int | None:
        use = self._survey.uses.columns.get(name)
        return None if use is None else use.line

    def about_column(self, name: str, others: Collection[str] | None = None) -> str:
        """Return a sentence to add to an error about a column of a data file, or else nothing.

        Give the file's `others` if it lacks the column, and none if its cells cannot be read.
        """
        use = self._survey.uses.columns.get(name)
        if use is None:
            return ""
        shown = name_text(name)
        where = f"Line {use.line} of {self.name} reads {shown}"
        if others is not None:
            return f"{where}. {suggestion(name, others, name_text)}"
        is_kind_guessed = use.values and not use.kinds
        if is_kind_guessed and name not in self._survey.declared_columns:
            return f"{where} as a number. If it is none, add the line: READ {shown} AS category"
        return ""

    def line_of_label(self, name: str) -> int | None:
        return self._survey.uses.label_lines.get(name)

    def rules(self, in_data: Mapping[str, Column] | None = None) -> RuleSet:
        """Return the rules, which have no probabilities yet.

        The columns `in_data` become the model's, but for those that a READ line describes. That
        settles whether `x = 3` is about a number, and lets new rules read the other columns.
        """
        survey = self._survey
        columns = dict(in_data or {})
        with self._naming_the_file():
            for name, use in survey.uses.columns.items():
                if name in columns and name not in survey.declared_columns:
                    new_values = _new_values(use.values, columns[name])
                    columns[name] = _with_values(columns[name], new_values)
                else:
                    columns[name] = _with_values(survey.column(name), use.values)
            return parse_rules(self._text, survey.blank_model(tuple(columns.values())))

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except DataError as error:
            message = f"{self.name}: {error}"
            if isinstance(error, RuleSyntaxError):
                message += f" Look at {error.place}."
            raise DataError(message) from error


def _with_values(column: Column, values: Iterable[str]) -> Column:
    if column.kind not in ("category", "list"):
        return column
    return column._replace(categories=tuple(dict.fromkeys([*column.categories, *values])))


def _new_values(values: Iterable[str], in_data: Column) -> list[str]:
    """Return the values that are like none in the data.

    Rules may name a value that these rows lack. A misspelling of one that they have is left out
    here, so that the parser refuses it and suggests the right one.
    """
    known = set(map(spelling_key, in_data.categories))
    words = [category for category in in_data.categories if not re.search(r"\d", category)]
    return [
        value
        for value in values
        if spelling_key(value) not in known and like_name(value, words, _MISSPELT_LIKENESS) is None
    ]


def _no_model(name: str, why: str) -> DataError:
    return DataError(
        f"{name} is not a rulescope model: {why}. A model is a model.json, or a plain text file "
        "with a rule on each line, such as: IF age > 60 THEN senior"
    )
